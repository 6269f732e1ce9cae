import { afterAll, expect, test } from "vitest";
import { waitUntil } from "../../../scripts/system/wait.ts";
import { shownText } from "../../support/client.ts";
import { startDormouse } from "../../support/dormouse.ts";
import { call, never } from "../../support/scripted-model.ts";

const dormouse = await startDormouse();
const { model } = dormouse;
afterAll(() => dormouse.stop());

test("killed in mid-turn, it replies once and delivers what fell due, with no request arriving", async () => {
  const user = await dormouse.newUser();
  model.on("interrupted", async function* ({ results }) {
    if (results.length === 0) return yield* ["Noting it.", call("remember", { statement: "Stored once" })];
    if (model.requests("interrupted").length > 2) return yield "Second try.";
    yield "First tr";
    await never();
  });
  const run = await user.say("interrupted");
  await user.say("queued behind");
  const seen = [];
  const reader = user.events(run);
  while (!shownText(seen).endsWith("First tr")) seen.push((await reader.next()).value);

  const due = Date.now() + 3000;
  const at = new Date(due).toISOString();
  await user.ok("POST", "/api/schedules", { kind: "reminder", text: "Fell due", conversation: "other", at });
  await user.ok("POST", "/api/schedules", { kind: "task", text: "sign of life", conversation: "other", at });
  await dormouse.kill();
  await waitUntil(() => Date.now() > due, 10_000);
  await dormouse.start();

  // Only the model is watched here, so nothing but the alarm can have woken the Actor.
  await expect.poll(() => model.requests("queued behind")).toHaveLength(1);
  await expect.poll(() => model.requests("sign of life")[0]?.prompt).toContain("Fell due");

  await expect
    .poll(() => user.transcript())
    .toEqual([
      "user: interrupted",
      "assistant: Noting it.\n\nSecond try.",
      "user: queued behind",
      "assistant: Echo: queued behind",
    ]);
  expect((await user.transcript("other")).filter((line) => line.includes("Fell due"))).toEqual([
    "assistant: Fell due",
  ]);
  const { entries } = await user.ok("GET", "/api/journal/entries");
  expect(entries.filter(({ kind }) => kind === "write")).toHaveLength(1);

  const rest = await Array.fromAsync(user.events(run, seen.at(-1).id));
  expect(rest[0].event).toBe("reset");
  expect(shownText([...seen, ...rest])).toBe("Noting it.\n\nSecond try.");
});

test("a message is safe once it is accepted", async () => {
  const user = await dormouse.newUser();
  let down = true;
  model.on("just accepted", () => (down ? never() : ["Here."]));
  const run = await user.say("just accepted", "main", { id: "m1" });
  await dormouse.kill();
  down = false;
  await dormouse.start();
  expect(await user.outcome(run)).toEqual({ status: "completed", text: "Here." });
  expect(await user.say("just accepted", "main", { id: "m1" })).toBe(run);
  expect(await user.transcript()).toHaveLength(2);
});
