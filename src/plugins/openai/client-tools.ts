// A client's own tools. Calling one pauses the turn, and the client's next request brings the result.
import { z } from "zod";
import {
  type Actor,
  type ActorTool,
  READ_TOOL,
  readSteps,
  redactKnownSecrets,
  saveStep,
} from "../../actor/index.ts";
import { lastExchange, type Step, TOOL_SEARCH, type ToolCall, type ToolResult } from "../../agent/index.ts";
import { clipToTokens, estimateTokens } from "../../cortex/index.ts";
import type { Database } from "../../platform/index.ts";
import type { ReturnedCall } from "./request.ts";
import type { AnswerRules } from "./rules.ts";

/** The loop itself depends on these, so a client's tool of such a name gets another. It replaces any other of Dormouse's. */
const RESERVED = [TOOL_SEARCH, READ_TOOL, "delegate"];
const ALIAS_PREFIX = "client__";

/** It must fit its row. */
const MAX_RESULT_TOKENS = 100_000;
/** Of calls that Dormouse has no record of, only the last so many answers' are taken in. */
const MAX_REPLAYED_ROUNDS = 16;

/** Names the run and the step of the result, in the 40 characters that OpenAI allows. */
const CALL_ID = /^call_([0-9a-f]{32})([0-9a-z]{3})$/;

export function toActorTools({ tools, parallel }: AnswerRules): ActorTool[] {
  return tools.map(({ name, description, schema }) => ({
    name: nameForModel(name),
    description: RESERVED.includes(name) ? `The client's ${name}. ${description}` : description,
    parameters: z.looseObject({}),
    jsonSchema: schema,
    // A call only goes to the client, which gets the whole reply anyway. Reads are handed over together.
    effect: parallel ? "read" : "write",
    repeatable: true,
    essential: true,
    run: () => ({
      text: "The client has not sent this call's result.",
      ask: `I am waiting for the client to run ${name}.`,
      deferred: true,
    }),
  }));
}

/** The calls that a paused turn waits for, as the client is given them. */
export function pendingCalls(run: string, steps: readonly Step[]): ToolCall[] {
  const { reply, results } = lastExchange(steps);
  return results.flatMap((result, index) => {
    const call = reply?.calls[index];
    if (!call || !result.deferred) return [];
    const position = steps.indexOf(result).toString(36).padStart(3, "0");
    return { id: `call_${run}${position}`, name: nameForClient(call.name), arguments: call.arguments };
  });
}

/** Undefined for an id that Dormouse did not make. */
export function locateCall(id: string): { run: string; position: number } | undefined {
  const [, run, position] = CALL_ID.exec(id) ?? [];
  return run && position ? { run, position: Number.parseInt(position, 36) } : undefined;
}

/** Puts the results in the places that wait for them. It returns false, and stores none, unless they are exactly those. */
export function saveResults(actor: Actor, run: string, calls: readonly ReturnedCall[]): boolean {
  const steps = readSteps(actor.db, run);
  const pending = new Set(pendingCalls(run, steps).map(({ id }) => id));
  if (pending.symmetricDifference(new Set(calls.map(({ id }) => id))).size > 0) return false;
  for (const { id, result } of calls) {
    const position = locateCall(id)?.position ?? -1;
    const waiting = steps[position];
    if (waiting?.role === "tool") saveStep(actor.db, run, position, toResult(actor, waiting.call, result));
  }
  return true;
}

/** Whether the results of these calls have never arrived. */
export function isUnanswered(db: Database, { id }: ReturnedCall): boolean {
  const place = locateCall(id);
  const step = place && readSteps(db, place.run, place.position)[0];
  return step?.role === "tool" && step.deferred === true;
}

/** Begins a new turn with calls that were made elsewhere. Each gets a result, so that none of them is run here. */
export function replayRounds(actor: Actor, run: string, rounds: readonly ReturnedCall[][]): void {
  const steps = rounds.slice(-MAX_REPLAYED_ROUNDS).flatMap((round, number): Step[] => {
    const callId = (index: number): string => `c_${run.slice(0, 12)}_${number}_${index}`;
    const calls = round.map(({ name, arguments: json }, index) => ({
      id: callId(index),
      name: nameForModel(name),
      arguments: clipToTokens(json, MAX_RESULT_TOKENS / round.length),
    }));
    const results = round.map(({ result }, index) => toResult(actor, callId(index), result));
    return [{ role: "assistant", text: "", calls, untrusted: true }, ...results];
  });
  for (const [position, step] of steps.entries()) saveStep(actor.db, run, position, step);
}

function toResult(actor: Actor, call: string, given: string | undefined): ToolResult {
  if (given === undefined)
    return { role: "tool", call, outcome: "error", text: "Error: the client sent no result." };
  const whole = redactKnownSecrets(actor, given);
  const note = estimateTokens(whole) > MAX_RESULT_TOKENS ? "\n[The rest was too long, and is left out.]" : "";
  const text = clipToTokens(whole, MAX_RESULT_TOKENS) + note;
  return { role: "tool", call, outcome: "ok", text, untrusted: true };
}

function nameForModel(name: string): string {
  return RESERVED.includes(name) ? ALIAS_PREFIX + name : name;
}

export function nameForClient(name: string): string {
  return RESERVED.find((reserved) => ALIAS_PREFIX + reserved === name) ?? name;
}
