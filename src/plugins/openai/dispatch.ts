import { Buffer } from "node:buffer";
import {
  type Actor,
  API_CHANNEL,
  acceptMessage,
  buildProgress,
  type Conversation,
  checkAttachments,
  checkMessageLength,
  computeRunId,
  DELETED_ACTIVE_AT,
  endPausedTurn,
  endUnresumed,
  type FileContent,
  findRun,
  isTurnPaused,
  MAX_ATTACHMENTS,
  openRuns,
  parseFileContent,
  parseWritablePath,
  type Run,
  readConversation,
  readSteps,
  receive,
  requireRun,
  requireStorage,
  resumeTurn,
  saveFile,
} from "../../actor/index.ts";
import { hash, shortId, UserError } from "../../platform/index.ts";
import { isUnanswered, locateCall, replayRounds, saveResults } from "./client-tools.ts";
import { conversationFor, isClients, LINES_KEPT, latestLines, latestOfClients } from "./conversation.ts";
import { withoutForgotten } from "./forgotten.ts";
import { saveInstructions } from "./instructions.ts";
import type { Attached, ParsedRequest, ReturnedCall } from "./request.ts";
import { hasRules } from "./rules.ts";

const CONVERSATIONS_SEARCHED = 50;
const RETRY_MS = 30 * 60_000;
const DATA_URL = /^data:[\w.+-]+\/([\w.+-]+)(?:;[^,;]+)*;base64,/;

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

/** Stores a request and returns the run that answers it. A retry gets the run of the first try, if that arrived. */
export async function dispatchCompletion(
  actor: Actor,
  agent: string,
  asked: ParsedRequest,
  isRetry: boolean,
  key?: string,
): Promise<Answering> {
  const { db } = actor;
  const { history, question, attached, instructions, rounds, rules } = asked;
  for (const text of [instructions, ...history.slice(-LINES_KEPT).map(({ text }) => text)])
    checkMessageLength(text);
  if (rounds.length > 0) {
    requireStorage(actor);
    const resumed = db.transaction(() => resume(actor, agent, asked, isRetry || key !== undefined));
    if (resumed) return resumed;
  }
  if (attached.length > MAX_ATTACHMENTS)
    throw new UserError("invalid", `messages: the last one can have ${MAX_ATTACHMENTS} images and files.`);
  const files = await Promise.all(attached.map(decodeAttachment));
  const parts = [agent, instructions, question, ...history.slice(-2).map(({ text }) => text)];
  const sizes = [...attached.map(({ dataUrl }) => dataUrl.length), rounds.length];
  const request = hash("completion", ...parts, ...sizes).slice(0, 8);
  const id = key === undefined ? shortId(request) : `${request}_${hash("idempotency key", key).slice(0, 16)}`;
  const earlier =
    key === undefined
      ? isRetry && firstTry(actor, request)
      : findRun(db, computeRunId(actor, API_CHANNEL, id))?.id;
  if (earlier) return { run: earlier, offset: 0 };

  // A command is accepted even when storage is full, but the history and instructions that come with it are not.
  if (history.length > 0 || instructions || hasRules(rules)) requireStorage(actor);
  return db.transaction(() => {
    for (const { path, content } of files)
      saveFile(actor, path, content, { uploaded: true, untrusted: true });
    const paths = files.map(({ path }) => path);
    interruptPausedTurn(actor, asked.interrupted);
    const kept = withoutForgotten(actor, asked, LINES_KEPT);
    const conversation = conversationFor(db, asked, kept.history);
    const message = {
      id,
      text: question,
      attachments: paths.length > 0 ? checkAttachments(actor, paths) : undefined,
      scope: "owner",
      agent,
    } as const;
    // A question that tools have been called for is not run as a command again.
    const { run } =
      rounds.length > 0
        ? acceptMessage(actor, conversation, { ...message, role: "user" })
        : receive(actor, conversation, message);
    saveInstructions(db, conversation.key, kept, run);
    replayRounds(actor, run, rounds);
    return { run, offset: 0 };
  });
}

/**
 * A request that brings the results of a client's tools goes on with the turn that called them. Undefined if no turn
 * here is waiting for these results, as when a client edits or writes its own history.
 */
function resume(actor: Actor, agent: string, asked: ParsedRequest, isRetry: boolean): Answering | undefined {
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
function interruptPausedTurn(actor: Actor, calls: readonly ReturnedCall[]): void {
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

/** The first try is the last thing asked in one of the latest conversations. */
function firstTry({ db }: Actor, request: string): string | undefined {
  const waiting = openRuns(db).flatMap(({ id, waiting }) => (waiting ? { ...waiting, run: id } : []));
  const started = latestOfClients(db, CONVERSATIONS_SEARCHED).flatMap(({ key }) => latestLines(db, key, 2));
  const { run } =
    [...waiting, ...started].find(
      ({ id, at }) => id.startsWith(`${request}_`) && at > Date.now() - RETRY_MS,
    ) ?? {};
  return run && requireRun(db, run).ending !== "stopped" ? run : undefined;
}

async function decodeAttachment(file: Attached): Promise<{ path: string; content: FileContent }> {
  const { name, dataUrl } = file;
  const [head, extension] = DATA_URL.exec(dataUrl) ?? [];
  if (!head) throw new UserError("invalid", "messages: an image or a file must be a data: URL in base64.");
  const path = parseWritablePath(`uploads/${shortId("openai")}/${name || `attachment.${extension}`}`);
  return { path, content: await parseFileContent(path, Buffer.from(dataUrl.slice(head.length), "base64")) };
}
