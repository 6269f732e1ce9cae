// A request that brings the results of a client's tools goes on with the turn that called them.
import {
  type Actor,
  acceptMessage,
  buildProgress,
  type Conversation,
  computeRunId,
  DELETED_ACTIVE_AT,
  endPausedTurn,
  endUnresumed,
  findRun,
  isTurnPaused,
  type Run,
  readConversation,
  readSteps,
  resumeTurn,
} from "../../actor/index.ts";
import { isUnanswered, locateCall, replayRounds, saveResults } from "./client-tools.ts";
import { isClients } from "./conversation.ts";
import { saveInstructions } from "./instructions.ts";
import type { ParsedRequest, ReturnedCall } from "./request.ts";

export interface Answering {
  run: string;
  /** How much of the run's text the client already has. */
  offset: number;
}

interface Caller {
  run: Run;
  conversation: Conversation;
  /** Of the step that holds the first result. */
  position: number;
}

/** Undefined if no turn here is waiting for these results, as when a client edits or writes its own history. */
export function resume(
  actor: Actor,
  agent: string,
  asked: ParsedRequest,
  isRetry: boolean,
): Answering | undefined {
  const { db } = actor;
  const calls = asked.rounds.at(-1) ?? [];
  const caller = findCaller(actor, calls);
  if (!caller) return undefined;
  const { run, conversation, position } = caller;
  const same = {
    run: run.id,
    offset: buildProgress(0, readSteps(db, run.id).slice(0, position)).text.length,
  };

  if (isTurnPaused(actor, run) && saveResults(actor, run.id, calls)) {
    saveInstructions(db, conversation.key, asked, run.id);
    resumeTurn(actor, run);
    return same;
  }
  if (!calls.every((call) => isUnanswered(db, call)))
    return isRetry && run.ending !== "stopped" ? same : undefined;
  // The user stopped it while the client was at work.
  if (run.ending === "stopped") return same;

  // The turn has stopped waiting. A new one sees what it did, and so does not do that again.
  endPausedTurn(actor, run.id);
  const id = `late_${run.id}_${position}`;
  const late = computeRunId(actor, conversation.channel, id, false);
  if (!findRun(db, late)) {
    acceptMessage(actor, conversation, { id, role: "trigger", text: asked.question, scope: "owner", agent });
    saveInstructions(db, conversation.key, asked, late);
    replayRounds(actor, late, [calls]);
  }
  return { run: late, offset: 0 };
}

/** Ends the turn that waits for some calls, since the user has written again. The next one sees any results. */
export function interruptPausedTurn(actor: Actor, calls: readonly ReturnedCall[]): void {
  const run = findCaller(actor, calls)?.run;
  if (!run || !isTurnPaused(actor, run)) return;
  saveResults(actor, run.id, calls);
  endUnresumed(actor, run);
}

function findCaller({ db }: Actor, [first]: readonly ReturnedCall[]): Caller | undefined {
  const place = first && locateCall(first.id);
  const run = place && findRun(db, place.run);
  if (!place || !run) return undefined;
  const conversation = readConversation(db, run.conversation);
  if (!isClients(conversation) || conversation.activeAt === DELETED_ACTIVE_AT) return undefined;
  return { run, conversation, position: place.position };
}
