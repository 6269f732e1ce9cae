import { afterEach, expect, test, vi } from "vitest";
import { model, newUser } from "../support/actor.ts";
import { never } from "../support/scripted-model.ts";
import { extras } from "../support/worker.ts";

const ran = [];
const held = new Set();
extras.jobs.push({
  name: "note",
  async run(_actor, ref) {
    ran.push(ref);
    if (ref === "flaky" && ran.length === 1) throw new Error("a fault that the test asked for");
    while (held.has(ref)) await scheduler.wait(5);
  },
});
const note = (ref, lane = ref) => ({ lane, job: "note", ref });

afterEach(() => {
  ran.length = 0;
  vi.useRealTimers();
});

test("an account with nothing due has no alarm", async () => {
  const user = await newUser();
  await user.ask("hello");
  await expect.poll(user.alarm).toBeNull();

  const { id, next } = await user.ok("POST", "/api/schedules", {
    kind: "reminder",
    text: "x",
    at: "2100-01-01T00:00Z",
  });
  expect(await user.alarm()).toBe(Date.parse(next));
  await user.ok("DELETE", `/api/schedules/${id}`);
  expect(await user.alarm()).toBeNull();
});

test("while a turn runs the alarm stays near, even when tomorrow's reminder is set", async () => {
  const user = await newUser();
  model.on("long turn", never);
  const run = await user.say("long turn");
  const { next } = await user.ok("POST", "/api/schedules", {
    kind: "reminder",
    text: "x",
    at: "2100-01-01T00:00Z",
  });
  expect(await user.alarm()).toBeLessThanOrEqual(Date.now() + 10_000);

  await user.ok("POST", `/api/runs/${run}/stop`);
  await expect.poll(user.alarm).toBe(Date.parse(next));
});

test("work that is due at one moment starts in the order it was added, whatever its lanes are called", async () => {
  const user = await newUser();
  await user.inside(({ agenda }) => {
    const at = Date.now();
    for (const ref of ["c", "a", "b"]) agenda.schedule(note(ref), at);
  });
  await expect.poll(() => ran).toEqual(["c", "a", "b"]);
});

test("a lane keeps its order through a failure, and holds up no other", async () => {
  const user = await newUser();
  await user.inside(({ agenda }) => {
    agenda.enqueue(note("flaky", "a"));
    agenda.enqueue(note("second", "a"));
    agenda.enqueue(note("other", "b"));
  });
  await expect.poll(() => ran).toEqual(["flaky", "other", "flaky", "second"]);
});

test("work that is rolled back never runs", async () => {
  const user = await newUser();
  await user.inside(({ agenda, db }) => {
    const failing = () => {
      agenda.enqueue(note("rolled back"));
      throw new Error("no");
    };
    expect(() => db.transaction(failing)).toThrow("no");
    agenda.enqueue(note("kept"));
  });
  await expect.poll(() => ran).toEqual(["kept"]);
});

test("the handler stays open while work runs, starts what falls due, and hands over before its time is up", async () => {
  const user = await newUser();
  held.add("long");
  const handler = await user.inside(({ agenda }) => {
    agenda.enqueue(note("long"));
    agenda.schedule(note("first"), Date.now() + 20);
    agenda.schedule(note("second"), Date.now() + 300);
    return vi.spyOn(agenda, "onAlarm").mock;
  });
  const handlers = () => handler.settledResults.map(({ type }) => type);
  await expect.poll(() => ran).toEqual(["long", "first", "second"]);
  expect(handlers()).toEqual(["incomplete"]);

  vi.setSystemTime(Date.now() + 5 * 60_000);
  await user.inside(({ agenda }) => agenda.enqueue(note("nudge")));
  await expect.poll(handlers).toEqual(["fulfilled", "incomplete"]);
  vi.useRealTimers();
  held.clear();
  expect(ran).toEqual(["long", "first", "second", "nudge"]);
});
