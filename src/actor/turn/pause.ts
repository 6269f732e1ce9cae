// A turn pauses while an API client runs one of its own tools. The run stays open with nothing running, so the object
// can sleep.
import type { TurnOutcome } from "../../agent/loop.ts";
import { lastExchange, type Step } from "../../agent/transcript.ts";
import type { Job } from "../../platform/scheduler/agenda.ts";
import type { Actor } from "../interfaces/actor.ts";
import { countOpenRuns, findRun, openRuns, type Run } from "../runs/runs.ts";
import { readSteps } from "../runs/steps.ts";
import { endTurn } from "./end-turn.ts";

const MAX_PAUSE_MS = 10 * 60_000;
/** Some clients want only the call, and never send a result. Their turns must not fill the inbox. */
const MAX_PAUSED_TURNS = 50;

const UNANSWERED: TurnOutcome = {
  status: "incomplete",
  reason: "The client did not go on from its tool calls.",
};

export const pauseExpiryJob: Job<Actor> = { name: "pause-expiry", run: endPausedTurn };

/** Whether the last calls wait for deferred results, and for nothing else. */
export function awaitsResults(steps: readonly Step[]): boolean {
  const waiting = lastExchange(steps).results.filter(({ ask }) => ask);
  return waiting.length > 0 && waiting.every(({ deferred }) => deferred);
}

export function isTurnPaused({ db, turns }: Actor, { id, ending }: Run): boolean {
  return !ending && !turns.has(id) && awaitsResults(readSteps(db, id));
}

export function pauseTurn(actor: Actor, id: string): void {
  const { db, agenda } = actor;
  agenda.schedule({ lane: expiryLane(id), job: pauseExpiryJob.name, ref: id }, Date.now() + MAX_PAUSE_MS);
  if (countOpenRuns(db) <= MAX_PAUSED_TURNS) return;
  const newestFirst = openRuns(db)
    .filter((run) => isTurnPaused(actor, run))
    .sort((a, b) => (b.question ?? 0) - (a.question ?? 0));
  for (const run of newestFirst.slice(MAX_PAUSED_TURNS - 1)) endPausedTurn(actor, run.id);
}

/** Stops a paused turn from expiring. */
export function cancelPause({ agenda }: Actor, id: string): void {
  agenda.cancel(expiryLane(id));
}

/** Does nothing if the turn is running or has ended. */
export function endPausedTurn(actor: Actor, id: string): void {
  const run = findRun(actor.db, id);
  if (run && isTurnPaused(actor, run)) endUnresumed(actor, run);
}

export function endUnresumed(actor: Actor, run: Run): void {
  cancelPause(actor, run.id);
  endTurn(actor, run, UNANSWERED);
}

function expiryLane(id: string): string {
  return `pause:${id}`;
}
