import { expect, test, vi } from "vitest";
import { countRows } from "../../bench/count-rows.js";
import { apiAddress, openConversation } from "../../src/actor/conversations/conversations.ts";
import { createMemory } from "../../src/cortex/memory/memories.ts";
import { appendMessage, makeRecallable } from "../../src/cortex/messages/messages.ts";
import { OWNER_VIEW } from "../../src/cortex/scope.ts";
import { model, newUser } from "../support/actor.ts";

const MOST_WRITTEN = 40;

/** The rows of a turn with its background work, in an account with so many messages and as many memories. */
async function rowsOfTurn(message, history) {
  const user = await newUser();
  await user.inside(({ db }) => {
    const conversation = openConversation(db, apiAddress("main"), "Filler").key;
    const said = { conversation, role: "assistant", at: Date.now(), scope: "owner", run: null };
    const texts = Array.from({ length: history }, (_, n) => `filler ${n % 2 ? "north" : "south"} number${n}`);
    makeRecallable(
      db,
      texts.map((text, n) => appendMessage(db, { ...said, id: `${n}`, text })),
    );
    for (const statement of texts)
      createMemory(db, OWNER_VIEW, { data: { type: "fact", statement }, author: "user" });
  });
  const counted = await user.inside(({ db }) => countRows(db.$client.sql));
  expect((await user.ask(message)).status).toBe("completed");
  await vi.waitFor(async () => expect(await user.alarm()).toBeNull(), { timeout: 40_000, interval: 100 });
  const { read, byCursors, unseen } = await user.inside(counted);
  return { read, written: byCursors + unseen };
}

test("a turn writes as few rows for 2,000 tokens as for two", async () => {
  model.on("verbose", () => Array(2000).fill("token "));
  const [short, long] = await Promise.all(["brief", "verbose"].map((message) => rowsOfTurn(message, 0)));
  // When the alarm has to be moved depends on timing.
  expect(long.written).toBeLessThanOrEqual(short.written + 2);
  expect(short.written).toBeGreaterThan(10);
  expect(short.written).toBeLessThanOrEqual(MOST_WRITTEN);
});

test.each([
  ["has rare words", "is this filler about number1 number2 number3 number4 number5 number6?"],
  ["has only common words", "filler north south today"],
])("a turn that %s reads no more rows as history grows", async (_, message) => {
  const [small, large] = await Promise.all([1200, 3600].map((history) => rowsOfTurn(message, history)));
  expect(small.read).toBeGreaterThan(500);
  expect(large.read).toBeLessThanOrEqual(small.read * 1.1);
  expect(large.read).toBeLessThan(5000);
});
