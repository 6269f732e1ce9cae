import { beforeAll, describe, expect, test } from "vitest";
import { answerTo } from "../../chaos/model.ts";
import { planOf, SIZES } from "../../chaos/plan.ts";
import { judge, runChaos } from "../../chaos/run.ts";

const SLOW_MS = 15 * 60_000;
const detailsOf = ({ faults }) => faults.map(({ detail }) => detail);

test("a seed always gives the same plan, of the stated size", () => {
  const { users, steps } = planOf("7", SIZES.full);
  expect(planOf("7", SIZES.full).steps).toEqual(steps);
  expect(planOf("8", SIZES.full).steps).not.toEqual(steps);
  const messages = steps.filter(({ kind }) => kind === "message");
  expect([users.length, messages.length, messages.filter(({ kill }) => kill).length]).toEqual([50, 2000, 21]);
});

describe("through kills, a restart of Synapse and a failing model", () => {
  let result;
  beforeAll(async () => {
    result = await runChaos({ seed: "1", size: SIZES.short });
  }, SLOW_MS);

  test("every message gets one reply, no effect is repeated, nothing leaks and every journal verifies", () => {
    expect(detailsOf(result)).toEqual([]);
    expect(result.endings).toHaveLength(SIZES.short.messages);
    expect(result.run.kills).toHaveLength(SIZES.short.kills);
    expect(new Set(result.endings.map(({ answered }) => answered))).toEqual(new Set([true, false]));
  });

  const firstAnswer = (replies) => replies.findIndex((reply) => reply.includes("Answer to"));
  test.each([
    [
      "a lost reply",
      ({ seen }) => seen[0].room.replies.splice(firstAnswer(seen[0].room.replies), 1),
      /no reply/,
    ],
    ["a doubled reply", ({ seen: [{ room }] }) => room.replies.push(...room.replies), /answered twice/],
    ["a cut answer", ({ seen }) => seen[5].replies.push("Answer to"), /no cause/],
    ["a draft that stays", ({ seen }) => seen[1].room.drafts.push("Answer"), /left with a draft/],
    ["an effect that never came", (run) => Object.assign(run, { effects: {} }), /has not happened/],
    ["another's answer", ({ seen }) => seen[4].memories.push(answerTo(["u5m1"])), /User 4 can read u5m1/],
    ["plaintext", ({ seen }) => seen[0].room.plaintext++, /plain events/],
    ["a bad journal", ({ seen }) => Object.assign(seen[2].journal, { ok: false, reason: "Bad" }), /Bad/],
  ])("the verdict would notice %s", (_, tamper, expected) => {
    const run = structuredClone(result.run);
    tamper(run);
    expect(detailsOf(judge(run))).toContainEqual(expect.stringMatching(expected));
  });
});

test.concurrent.for([
  ["deduplication", /answered twice/],
  ["checkpointing", /The post of \w+ ran \d+ times/],
])("the run fails when %s is broken", { timeout: SLOW_MS }, async ([sabotage, expected]) => {
  const size = { users: 2, plain: 0, encrypted: 0, messages: 6, kills: 2, restarts: 0 };
  expect(detailsOf(await runChaos({ seed: "1", size, sabotage }))).toContainEqual(
    expect.stringMatching(expected),
  );
});
