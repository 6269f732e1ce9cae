import { expect, test, vi } from "vitest";
import { createMemory } from "../../src/cortex/memory/memories.ts";
import { OWNER_VIEW } from "../../src/cortex/scope.ts";
import { fact, model, newUser } from "../support/actor.ts";

const lanes = (user) =>
  user.inside(({ db }) =>
    db.$client.sql
      .exec("SELECT lane FROM agenda")
      .toArray()
      .map(({ lane }) => lane),
  );

/** Makes all that waits on the agenda due now. */
const hurry = (user) =>
  user.inside(({ db, agenda }) => {
    db.$client.sql.exec("UPDATE agenda SET due = 1 WHERE due IS NOT NULL");
    agenda.cancel("nothing");
  });

test("consolidation is due only after a new write to an account with old memories, and at most daily", async () => {
  const user = await newUser();
  await user.store("A young account");
  expect(await lanes(user)).toEqual([]);

  const aged = await newUser();
  await aged.inside(({ db }) => {
    vi.setSystemTime(Date.now() - 40 * 24 * 60 * 60_000);
    for (let n = 0; n < 5; n++) createMemory(db, OWNER_VIEW, fact(`Ancient errand ${n}`));
    vi.useRealTimers();
  });
  expect(await aged.alarm()).toBeNull();
  model.cheap.on("Ancient errand", () => ['{"summary": "Five ancient errands"}']);
  await aged.store("Something new");
  await hurry(aged);
  await expect.poll(() => lanes(aged)).toEqual([]);
  expect(
    model.cheap.requests("Ancient errand").map(({ question }) => question.includes("Something new")),
  ).toEqual([false]);
  expect((await aged.recall("errands"))[0].text).toBe("Five ancient errands");

  await aged.store("Something newer");
  expect(await lanes(aged)).toEqual([]);
});
