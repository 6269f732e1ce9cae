import { Buffer } from "node:buffer";
import {
  type Actor,
  API_CHANNEL,
  acceptMessage,
  checkAttachments,
  checkMessageLength,
  computeRunId,
  type FileContent,
  findRun,
  MAX_ATTACHMENTS,
  openRuns,
  parseFileContent,
  parseWritablePath,
  receive,
  requireRun,
  requireStorage,
  saveFile,
} from "../../actor/index.ts";
import { hash, shortId, UserError } from "../../platform/index.ts";
import { replayRounds } from "./client-tools.ts";
import { conversationFor, LINES_KEPT, latestLines, latestOfClients } from "./conversation.ts";
import { withoutForgotten } from "./forgotten.ts";
import { saveInstructions } from "./instructions.ts";
import type { Attached, ParsedRequest } from "./request.ts";
import { type Answering, interruptPausedTurn, resume } from "./resume.ts";
import { hasRules } from "./rules.ts";

const CONVERSATIONS_SEARCHED = 50;
const RETRY_MS = 30 * 60_000;
const DATA_URL = /^data:[\w.+-]+\/([\w.+-]+)(?:;[^,;]+)*;base64,/;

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

async function decodeAttachment({
  name,
  dataUrl,
}: Attached): Promise<{ path: string; content: FileContent }> {
  const [head, extension] = DATA_URL.exec(dataUrl) ?? [];
  if (!head) throw new UserError("invalid", "messages: an image or a file must be a data: URL in base64.");
  const path = parseWritablePath(`uploads/${shortId("openai")}/${name || `attachment.${extension}`}`);
  return { path, content: await parseFileContent(path, Buffer.from(dataUrl.slice(head.length), "base64")) };
}
