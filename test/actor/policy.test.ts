import { expect, test } from "vitest";
import { MAX_AGENT_STREAK, whoAnswers } from "../../src/actor/inbox/policy.ts";

const ALONE = {
  sender: "owner",
  present: ["cook", "coder"],
  mentioned: [],
  mentionsOthers: false,
  peopleInRoom: 1,
  agentStreak: 0,
};
const thread = (people, agents, otherAgents = false) => ({
  peopleInRoom: 3,
  thread: { people, agents, otherAgents },
});
const answer = (...agents) => ({ kind: "answer", agents });
const NOBODY = { kind: "nobody" };

test.for([
  ["the only agent answers with no routing", { present: ["cook"] }, answer("cook")],
  ["the model picks among several", {}, { kind: "route", among: ["cook", "coder"] }],
  ["a mentioned agent answers", { mentioned: ["coder"], peopleInRoom: 3 }, answer("coder")],
  ["several mentioned answer together", { mentioned: ["coder", "cook", "coder"] }, answer("coder", "cook")],
  ["none stands in for one that is not there", { mentioned: ["poet"] }, NOBODY],
  ["nobody answers what is for someone else", { mentionsOthers: true }, NOBODY],
  ["unless it is mentioned too", { mentionsOthers: true, mentioned: ["cook"] }, answer("cook")],
  ["among several people it takes a mention", { peopleInRoom: 2 }, NOBODY],
  ["in one person's thread, the agent already there", thread(1, ["coder"]), answer("coder")],
  [
    "or the model's pick of those there",
    thread(1, ["coder", "cook"]),
    { kind: "route", among: ["coder", "cook"] },
  ],
  ["and none if none is there", thread(1, []), NOBODY],
  ["in two people's thread it takes a mention", thread(2, ["coder"]), NOBODY],
  ["as it does beside another owner's agent", thread(1, ["coder"], true), NOBODY],
  [
    "a guest may call one that is open to them",
    { sender: "guest", mentioned: ["cook", "coder"] },
    answer("cook"),
  ],
  ["and go on in its thread", { sender: "guest", ...thread(1, ["cook"]) }, answer("cook")],
  ["but not in another's", { sender: "guest", ...thread(1, ["coder"]) }, NOBODY],
  ["a guest alone in a room must call it", { sender: "guest" }, NOBODY],
  ["an agent must mention", { sender: "agent", ...thread(1, ["cook"]) }, NOBODY],
  [
    "and is then answered",
    { sender: "agent", mentioned: ["cook"], agentStreak: MAX_AGENT_STREAK },
    answer("cook"),
  ],
  ["but not for long", { sender: "agent", mentioned: ["cook"], agentStreak: MAX_AGENT_STREAK + 1 }, NOBODY],
])("%s", ([, changes, decision]) => {
  const situation = { ...ALONE, ...changes };
  const open = situation.sender === "owner" ? ["cook", "coder", "poet"] : ["cook"];
  expect(whoAnswers(situation, { open })).toEqual(decision);
});

test("an agent that joins in is considered only for people's talk that is meant for nobody in particular", () => {
  const decide = (changes, open = ["cook"]) =>
    whoAnswers({ ...ALONE, peopleInRoom: 3, ...changes }, { open, joinsIn: "cook" });
  expect(decide({})).toEqual({ kind: "consider", agent: "cook" });
  expect(decide(thread(2, []))).toEqual({ kind: "consider", agent: "cook" });
  expect(decide({ mentionsOthers: true })).toEqual(NOBODY);
  expect(decide({ sender: "agent" })).toEqual(NOBODY);
  expect(decide({ sender: "guest" }, [])).toEqual(NOBODY);
});
