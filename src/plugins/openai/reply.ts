import {
  type Actor,
  isApprovalPending,
  isTurnPaused,
  KEEP_ALIVE_MS,
  listRunApprovals,
  pendingApprovals,
  type RunEnding,
  type RunProgress,
  readRunProgress,
  readSteps,
  requireRun,
  settledApprovals,
} from "../../actor/index.ts";
import { isTainted, type ToolCall } from "../../agent/index.ts";
import { readMessage } from "../../cortex/index.ts";
import { bulletList, type Database, inlineCode, joinParagraphs } from "../../platform/index.ts";
import { pendingCalls } from "./client-tools.ts";
import type { Answering } from "./dispatch.ts";
import { defuseImages } from "./images.ts";
import { addToTally, onUsage, type Tally } from "./usage.ts";

/** An answer so far. `text` only grows, unless a step was lost and is being written again. */
export interface ClientReply {
  /** A client's own request has none. */
  run?: string;
  text: string;
  status?: RunEnding;
  /** None of the text is the model's, as when it has been told to forget something. */
  fromDormouse?: boolean;
  /** For the client to make. */
  calls?: ToolCall[];
  usage?: Tally | undefined;
  /** What Dormouse would have put under the answer, had that not been JSON. */
  notes?: string | undefined;
}

interface Watched extends Answering {
  next?: (() => string | undefined) | undefined;
  before?: string;
  /** A program parses the answer. */
  json?: boolean;
}

/**
 * Tells `listen` of a run's reply each time that it changes, and every so often while it does not, until it has a
 * status or `signal` fires. A client cannot ask for more, so the reply goes on with the run that `next` names.
 */
export function watchReply(
  actor: Actor,
  { run, offset, next, before = "", json }: Watched,
  signal: AbortSignal,
  listen: (reply: ClientReply) => void,
): void {
  const { db } = actor;
  let usage: Tally | undefined;
  const defuse = imageGuard(actor, run, offset);
  const stop = (): void => {
    clearInterval(timer);
    actor.progress.removeEventListener(run, look);
  };
  const look = (): void => {
    const { text, done } = readRunProgress(actor, run);
    const paused = !done && !actor.turns.has(run) && isTurnPaused(actor, requireRun(db, run));
    const full = done ? withChoices(db, run, done) : text;
    const isParsed = json && done?.status === "completed" && text !== "";
    const all = defuse(isParsed ? text : full, done !== undefined);
    const notes = (isParsed && defuseImages(full.slice(text.length).trim())) || undefined;
    const unseen = offset > 0 && text.length >= offset ? all.slice(offset).replace(/^\n\n/, "") : all;
    const whole = joinParagraphs(before, unseen);
    if (done || paused) stop();
    const following = done && next?.();
    if (following) watchReply(actor, { run: following, offset: 0, before: whole }, signal, listen);
    else if (paused)
      listen({ run, text: whole, status: "waiting", calls: pendingCalls(run, readSteps(db, run)), usage });
    else listen({ run, text: whole, status: done?.status, fromDormouse: done && text === "", usage, notes });
  };
  const timer = setInterval(look, KEEP_ALIVE_MS);
  actor.progress.addEventListener(run, look);
  onUsage(actor, run, signal, (used) => {
    usage = addToTally(usage, used);
  });
  signal.addEventListener("abort", stop);
  look();
}

/** Defuses a run's text from where the run became tainted. What came before that may have been sent already. */
function imageGuard(
  { db, turns }: Actor,
  run: string,
  offset: number,
): (text: string, isDone: boolean) => string {
  let cleanLength = 0;
  let tainted = false;
  return (text, isDone) => {
    const turn = turns.get(run);
    if (isDone) {
      const { reply } = requireRun(db, run);
      tainted ||= reply !== null && readMessage(db, reply).untrusted;
    } else if (turn?.window) tainted ||= isTainted(turn.window, turn.steps);
    // A turn that is not running has no window to tell by.
    if (!tainted && (isDone || turn?.window)) cleanLength = text.length;
    return defuseImages(text, Math.max(cleanLength, text.length >= offset ? offset : 0));
  };
}

/** For a command such as `/approve`: finds the run that goes on from an approval that is pending now. */
export function resumption(db: Database): () => string | undefined {
  const pending = new Set(pendingApprovals(db).map(({ id }) => id));
  return () => settledApprovals(db).find(({ id }) => pending.has(id))?.resumedIn ?? undefined;
}

/** A client has neither buttons nor cards, so it is shown the exact calls that wait, and what can be typed. */
function withChoices(
  db: Database,
  run: string,
  { text, status, choices = [] }: NonNullable<RunProgress["done"]>,
): string {
  const waiting = status === "waiting" ? listRunApprovals(db, run).filter(isApprovalPending) : [];
  return joinParagraphs(
    text,
    ...waiting.map(({ call }) => inlineCode(`${call.name} ${call.arguments}`)),
    bulletList(choices.map(({ label, command }) => `${label}: ${inlineCode(command)}`)),
  );
}
