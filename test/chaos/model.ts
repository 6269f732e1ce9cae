// A model that runs each message's errand and has the plan's troubles. It keeps a record of every turn.
import { setTimeout } from "node:timers/promises";
import { call, chunk, never, refuse } from "../support/scripted-model.ts";
import { marksIn, ownerOf } from "./plan.ts";

const SLOW_PAUSE_MS = 250;

/** What the model does in place of an answer, and what the user must be told if the turn ends there. */
export const TROUBLES = {
  overloaded: { told: "503 Overloaded", act: () => refuse(503, "Overloaded") },
  refused: { told: "400 Not allowed", act: () => refuse(400, "Not allowed") },
  filtered: { told: "refused to answer", act: () => ["I was about to", chunk({}, "content_filter")] },
  error: { told: "Out of memory", act: () => ["I was about to", { error: { message: "Out of memory" } }] },
  cut: {
    told: "broke off",
    async *act() {
      yield "I was about to";
      await setTimeout(SLOW_PAUSE_MS);
      throw new Error("Cut");
    },
  },
  silent: { told: "sent nothing for", act: never },
  stalled: {
    told: "sent nothing for",
    async *act() {
      yield "I was about to";
      await never();
    },
  },
};

export const NARRATION = "On it.";
export const answerTo = (marks) => `Answer to ${marks.join(" and ")}, from its first word to its last.`;
export const textOf = ({ mark, errand }) =>
  errand === "confide" ? `My locker is number ${mark}` : `Please ${errand} ${mark}`;

/** `reached` is told of each moment that a kill can be aimed at, and `heard` of each message that arrives. */
export function troubleModel(model, plan, { ledger, reached, heard }) {
  const messages = new Map(plan.steps.map((step) => [step.mark, step]));
  /** By their marks, in the order that they began. Messages that waited together on Matrix share a turn. */
  const turns = new Map();
  /** The marks of each prompt that held more than one user's. */
  const mixed = [];
  const inspect = (prompt) => {
    const marks = marksIn(prompt);
    if (new Set(marks.map(ownerOf)).size > 1) mixed.push(marks);
  };

  const callFor = ({ mark, errand }) =>
    ({
      post: call("http_request", { method: "POST", url: ledger, body: mark }),
      order: call("shop__order", { mark }),
      remember: call("remember", { statement: `The password is ${mark}` }),
      remind: call("set_reminder", { text: `Reminder ${mark}`, in_minutes: 0.05 }),
    })[errand];

  async function* speak(asked) {
    const words = answerTo(asked.map(({ mark }) => mark)).split(/(?=from|word)/);
    for (const [position, word] of words.entries()) {
      yield word;
      if (asked.some(({ slow, kill }) => slow || kill?.aim === "stream")) await setTimeout(SLOW_PAUSE_MS);
      if (position === 1) await reached("stream", asked[0].mark);
    }
  }

  function setUp(question, results) {
    const [, errand] = /^Ask for a grant to (\w+)$/.exec(question) ?? [];
    return errand && results.length === 0 ? [callFor({ mark: "", errand })] : [`Echo: ${question}`];
  }

  model.on("approved the call", () => ["Granted."]);
  model.on("", ({ question, results, prompt }) => {
    inspect(prompt);
    const marks = marksIn(question);
    if (marks.length === 0) return setUp(question, results);
    marks.forEach(heard);
    const key = marks.join();
    if (!turns.has(key)) turns.set(key, { marks, troubles: [], results: {} });
    const turn = turns.get(key);
    const asked = marks.map((mark) => messages.get(mark));
    const errands = asked.filter(callFor);
    for (const [position, result] of results.entries()) turn.results[errands[position]?.mark] = result;

    const calling = errands.length > 0 && results.length === 0;
    const trouble = asked.find((message) => message.trouble)?.trouble;
    if (trouble && !(calling && trouble.afterTools) && (trouble.lasting || turn.troubles.length === 0)) {
      turn.troubles.push(trouble.kind);
      return TROUBLES[trouble.kind].act();
    }
    return calling ? [NARRATION, ...errands.map(callFor)] : speak(asked);
  });

  model.cheap.on("", ({ question, prompt }) => {
    inspect(prompt);
    const [, statement] = /^Latest, on .*"(My locker is number \w+)/m.exec(question) ?? [];
    return [JSON.stringify(statement ? { memories: [{ type: "fact", statement }] } : {})];
  });

  return { turns, mixed };
}
