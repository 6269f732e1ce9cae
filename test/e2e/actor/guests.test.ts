import { afterAll, expect, test } from "vitest";
import { ask, eventually, mention, newOwner } from "../../support/household.ts";
import { startMatrix } from "../../support/matrix.ts";
import { scriptedEmbedder } from "../../support/scripted-embedder.ts";
import { chunk } from "../../support/scripted-model.ts";
import { serve } from "../../support/serve.ts";

const embedder = scriptedEmbedder();
const server = await serve(embedder.fetch);
const matrix = await startMatrix({ MODEL_EMBEDDING: "small-64", MODEL_EMBEDDING_BASE_URL: server.url });
const { model } = matrix.dormouse;
afterAll(async () => {
  await matrix.stop();
  server.stop();
});

model.on("an expensive wish", () => [
  chunk({ content: "Granted." }, "stop"),
  { choices: [], usage: { prompt_tokens: 99_500, completion_tokens: 1 } },
]);

async function club(each = {}) {
  const owner = await newOwner(matrix, {
    agents: { assistant: { guests: ["*"] } },
    guest_allowance: { each },
  });
  const [guest, other] = [await matrix.newPerson(), await matrix.newPerson()];
  const room = await owner.roomWith(["assistant"], [guest, other], { name: "Club" });
  const say = async (person, text) => (await ask(person, room, text, mention(owner.ids.assistant))).text;
  const use = (person, tool, input) => say(person, `use ${tool} ${JSON.stringify(input)}`);
  const schedules = async () => (await owner.api.ok("GET", "/api/schedules")).schedules;
  return {
    owner,
    guest,
    other,
    room,
    say,
    use,
    schedules,
    data: `/api/rooms/${encodeURIComponent(room)}/data`,
  };
}

test("one guest cannot use up the others' tokens, and what they send after that is not embedded", async () => {
  const { owner, guest, other, say } = await club();
  expect(await say(guest, "an expensive wish")).toBe("Granted.");
  await eventually(() => expect(embedder.saw("Granted.")).not.toEqual([]));
  expect(await say(guest, "a refused pangolin")).toContain("Your share of today's allowance");
  expect(await say(other, "a welcome tapir")).toContain("Echo:");
  await owner.api.ask("a later okapi");
  await eventually(() => expect(embedder.saw("Echo: a later okapi")).not.toEqual([]));
  expect([embedder.saw("pangolin"), model.requests("pangolin")]).toEqual([[], []]);

  await owner.api.ok("PATCH", "/api/config", { guest_allowance: { each: { daily_tokens: 150_000 } } });
  expect(await say(guest, "and now?")).toContain("Echo:");
});

test("a guest has few reminders, and cannot get more by changing other people's", async () => {
  const { owner, guest, other, use, schedules } = await club({ schedules: 2 });
  const remind = (person, text) => use(person, "set_reminder", { text, every: "1h" });
  for (const text of ["one", "two"]) expect(await remind(guest, text)).toContain("is next due");
  expect(await remind(guest, "three")).toContain("A guest can have 2 reminders");
  expect(await remind(other, "theirs")).toContain("is next due");
  expect(await remind(owner, "mine")).toContain("is next due");
  const { id } = (await schedules()).find(({ text }) => text === "mine");
  expect(await use(guest, "schedule_manage", { action: "change", id, every: "1m" })).toContain(
    "A guest can have",
  );
  expect((await schedules()).map(({ every }) => every)).toEqual(["1h", "1h", "1h", "1h"]);
});

test("a guest's reminder stops at their storage and is never embedded, and clearing the room lets them in again", async () => {
  const { owner, guest, other, room, say, use, schedules, data } = await club();
  await use(guest, "set_reminder", { text: `Gong ${"x".repeat(3000)}`, every: "1h" });
  const [{ id }] = await schedules();
  const fire = () =>
    owner.api.ok("PATCH", `/api/schedules/${id}`, { every: "1h", at: new Date().toISOString() });
  const runs = async () => (await owner.api.ok("GET", `/api/schedules/${id}`)).runs;
  await owner.api.ok("PATCH", "/api/config", { guest_allowance: { each: { storage_mb: 0.07 } } });
  for (let count = 1; (await runs())[0]?.status !== "skipped"; count++) {
    expect(count).toBeLessThan(10);
    await fire();
    await eventually(async () => expect(await runs()).toHaveLength(count));
  }
  await eventually(async () =>
    expect((await owner.replies(room)).at(-1)).toContain("has used up their storage"),
  );
  expect(await say(other, "still welcome")).toContain("Echo:");
  await eventually(() => expect(embedder.saw(`Echo: ${other.id}: still welcome`)).not.toEqual([]));
  expect(embedder.requests.flatMap(({ input }) => input).filter((text) => text.startsWith("Gong"))).toEqual(
    [],
  );

  await owner.api.ok("DELETE", data);
  expect(await say(guest, "back again")).toContain("Echo:");
});

test("a guest who has filled their storage is told, and the owner is not held up", async () => {
  const { owner, guest, say } = await club({ storage_mb: 0.03 });
  const replies = [];
  while (replies.length < 20 && !replies.at(-1)?.includes("used up"))
    replies.push(await say(guest, "chatter"));
  expect([replies[0], replies.at(-1)]).toEqual([
    expect.stringContaining("Echo:"),
    expect.stringContaining("used up the storage that I have for a guest"),
  ]);
  expect(await say(owner, "and I?")).toContain("Echo:");
});

test("the owner clears a room after seeing what goes, and nothing else goes", async () => {
  const { owner, guest, room, say, use, schedules, data } = await club();
  const { api } = owner;
  await api.store("The club meets on the ketch Wombat");
  await api.ask("The club meets on the ketch Wombat");
  await api.ok("POST", "/api/schedules", { kind: "reminder", text: "My own", every: "1d" });
  await guest.say(room, "an overheard numbat");
  await use(guest, "remember", { statement: "The club meets on the ketch Wombat" });
  await use(guest, "set_reminder", { text: "Club night", every: "1d" });

  const preview = await api.ok("DELETE", `${data}?preview=true`);
  expect(preview.items.map(({ kind }) => kind).sort()).toEqual([
    "memory",
    "schedule",
    "undo record",
    "undo record",
  ]);
  expect(preview.messages).toBeGreaterThanOrEqual(5);
  expect(await say(guest, "!clear_room Club confirm")).toContain("Only my owner");
  const { text, choices } = await api.ask("/clear_room Club", "admin");
  expect(text).toContain("Club night");
  expect(await schedules()).toHaveLength(2);

  expect((await api.ask(choices[0].command, "admin")).text).toMatch(/^Erased \d+ messages/);
  expect(await api.ok("DELETE", `${data}?preview=true`)).toEqual({ messages: 0, items: [] });
  expect(await schedules()).toMatchObject([{ text: "My own" }]);
  expect((await api.ok("GET", "/api/memories")).memories).toMatchObject([{ scope: "owner" }]);
  expect(await api.transcript()).toContain("user: The club meets on the ketch Wombat");
  expect(await api.ok("POST", "/api/journal/verify")).toMatchObject({ ok: true });
  expect(await say(guest, "what do you know?")).toContain("Echo:");
  expect(model.requests("what do you know?")[0].prompt).not.toMatch(/Wombat|numbat|Club night/);
});
