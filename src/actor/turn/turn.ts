import type { TurnOutcome } from "../../agent/loop.ts";
import { isRebuilding } from "../../cortex/journal/projection.ts";
import { UserError } from "../../platform/errors.ts";
import { type Job, RetryLater } from "../../platform/scheduler/agenda.ts";
import { decideTurnScope, mayShow } from "../audience/audience.ts";
import { SpentForToday } from "../billing/meter.ts";
import { configVersion } from "../config/config.ts";
import { type Conversation, readConversation } from "../conversations/conversations.ts";
import type { Actor } from "../interfaces/actor.ts";
import { findChannel } from "../interfaces/channel.ts";
import { findRunKind } from "../interfaces/run-kind.ts";
import { streamDrafts } from "../outbox/streaming-edits.ts";
import { startBatchedRun } from "../runs/batching.ts";
import { LiveTurn } from "../runs/live-turn.ts";
import { type Run, requireRun, startRun, updateRun } from "../runs/runs.ts";
import { answerTurn } from "./build-agent.ts";
import { endTurn, interruptTurn, toFailedOutcome } from "./end-turn.ts";
import { settleGuestTurn } from "./guest-turns.ts";
import { awaitsResults, pauseTurn } from "./pause.ts";
import { isUntranscribed, waitForTranscript } from "./voice-input.ts";

/** A turn that itself brings the object down must not do so for ever. Each stored step earns one more. */
const MAX_ATTEMPTS = 10;

const AUDIENCE_CHANGED: TurnOutcome = {
  status: "failed",
  reason: "Others could read this conversation before I answered.",
};
const TOO_MANY_ATTEMPTS: TurnOutcome = {
  status: "failed",
  reason: "I was interrupted too often while answering this. Please send it again.",
};

export const turnJob: Job<Actor> = { name: "turn", run: runTurn };

/** The one way that agent work starts, and resumes after a crash. */
async function runTurn(actor: Actor, id: string): Promise<void> {
  const { db, turns } = actor;
  const queued = requireRun(db, id);
  if (queued.ending) return;
  if (isUntranscribed(queued)) return waitForTranscript(actor, id).then(() => runTurn(actor, id));
  const conversation = readConversation(db, queued.conversation);
  const channel = findChannel(actor, conversation);
  const { scope, isPrivate, confirm } = await decideTurnScope(actor, conversation, queued);
  const found = requireRun(db, id);
  if (found.ending) return;
  if (isRebuilding(db)) throw new RetryLater(0);

  // A helper is part of its parent's turn, and so keeps to the same configuration.
  const { config } = conversation.setup?.parent ? requireRun(db, conversation.setup.parent) : found;
  const pinned = { ...found, config: config ?? configVersion(db) };
  const run = channel?.batches ? startBatchedRun(db, pinned, scope) : startRun(db, pinned, scope);
  if (!mayShow(run.scope, isPrivate)) return endTurn(actor, run, AUDIENCE_CHANGED);
  const turn = new LiveTurn(actor, run);
  if (run.attempt > MAX_ATTEMPTS + turn.steps.length) return endTurn(actor, run, TOO_MANY_ATTEMPTS);
  turns.set(id, turn);
  let isSpent = false;
  try {
    void confirm?.().then((isStillPrivate) => {
      if (mayShow(run.scope, isStillPrivate) || turn.abort.signal.aborted) return;
      turn.discardText();
      endTurn(actor, run, AUDIENCE_CHANGED);
    });
    if (channel?.transport) streamDrafts(actor, conversation, run, turn);
    const outcome = await answerTurn(
      actor,
      { ...conversation, setup: { ...conversation.setup, ...run.setup } },
      run,
      turn,
    ).catch((error: unknown) => {
      if (isRebuilding(db)) throw new RetryLater(0);
      isSpent = error instanceof UserError && error.code === "spent";
      if (error instanceof SpentForToday && !turn.abort.signal.aborted)
        postpone(actor, conversation, run, error);
      return toFailedOutcome(id, error);
    });
    if (turn.abort.signal.aborted) {
      if (!requireRun(db, id).ending) throw new RetryLater(0);
    } else if (outcome.status === "waiting" && awaitsResults(turn.steps)) pauseTurn(actor, id);
    else endTurn(actor, run, outcome);
    if ((run.setup?.guest ?? conversation.setup?.guest) !== undefined)
      settleGuestTurn(actor, conversation, id, isSpent);
  } finally {
    interruptTurn(actor, id);
  }
}

/** Throws if the turn's channel has it wait for more tokens. Waiting does not count as an attempt. */
function postpone(actor: Actor, conversation: Conversation, run: Run, refusal: UserError): void {
  const waitMs = findRunKind(actor, conversation)?.postpone?.(actor, conversation, refusal);
  if (waitMs === undefined) return;
  updateRun(actor.db, run.id, { attempt: Math.max(1, run.attempt - 1) });
  throw new RetryLater(waitMs);
}
