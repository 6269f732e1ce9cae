// Applies edits and redactions to the log, the transcript, uploads and summaries.

import { z } from "zod";
import {
  type Actor,
  agentsOpenTo,
  editQuestion,
  findAskedTurn,
  findSentPart,
  markRetracted,
  readConversation,
  retractMessage,
  retractQuestions,
  type SentPart,
} from "../../../actor/index.ts";
import { tellUserError } from "../../../channels/kit/index.ts";
import {
  createPhraseMatcher,
  findImported,
  isDistinctive,
  type Message,
  readMessage,
  rewordMessage,
} from "../../../cortex/index.ts";
import { homeserverAs, ignoreMatrixRejection } from "../../homeserver.ts";
import { isMatrixOwner, isOurUser, ownAgentName } from "../../owner.ts";
import { findJoinedRoom, ownAgentsIn } from "../joined-rooms.ts";
import { MATRIX_CHANNEL, type MatrixPlace, toMatrixPlace, toMatrixScope } from "../place.ts";
import { reviseSummary } from "../threads/summaries.ts";
import {
  ERASED,
  type EventMeta,
  findEdited,
  findLine,
  type LogEntry,
  readThread,
  reviseLine,
} from "../threads/thread-log.ts";
import { debounceLine } from "./debounce.ts";
import { dropUpload, getQuestionText } from "./dispatch.ts";
import type { MessageContent } from "./parse-event.ts";

const EDITS_KEPT = 8;
const LINES_SEARCHED = 200;

const Redacted = z.object({ unsigned: z.object({ redacted_because: z.object({}) }) });

/** A homeserver passes on anyone's edit, and leaves it to the reader to check who sent it. */
export function applyMatrixEdit(
  actor: Actor,
  arrival: EventMeta,
  target: string,
  { body, mentions }: MessageContent,
): void {
  const { id, at } = arrival;
  const line = findLine(actor.db, arrival.room, target);
  if (!line?.body || line.sender !== arrival.sender || body.trim() === "") return;
  if (line.edits.some((earlier) => earlier.id === id || earlier.at > at)) return;
  // An agent's earlier text is not kept: it is a draft, or answers a question that has since been edited.
  const before = ownAgentName(actor, line.sender) ? "" : line.body;
  const edits = [...line.edits, { id, at, before }].slice(-EDITS_KEPT);
  const isPrivate = line.private || arrival.private;
  const revised = reviseLine(actor, line, { body, mentions, edits, private: isPrivate });
  const callsAnew = mentions.some((user) => !line.mentions.includes(user));
  if (line.conversation !== null && body !== line.body)
    resubmitLine(actor, arrival, revised, line.conversation);
  else if (line.conversation === null && callsAnew && isLatest(actor, line)) debounceLine(actor, revised);
}

export async function applyRedaction(actor: Actor, arrival: EventMeta, target: string): Promise<void> {
  const { db } = actor;
  // Finding an edit scans the room's history. Agents never redact edits, but do redact a button after each answer.
  const mayBeEdit = !isOurUser(actor, arrival.sender);
  const find = (): LogEntry | undefined =>
    findLine(db, arrival.room, target) ?? (mayBeEdit ? findEdited(db, arrival.room, target) : undefined);
  const author = find()?.sender;
  if (!author || (author !== arrival.sender && !(await isRedacted(actor, arrival.room, target)))) return;
  db.transaction(() => {
    const line = find();
    if (!line) return;
    if (line.id === target) erase(actor, line);
    else undoEdit(actor, arrival, line, target);
    reviseSummary(actor, line);
  });
}

function erase(actor: Actor, line: LogEntry): void {
  const { db } = actor;
  reviseLine(actor, line, ERASED);
  dropUpload(actor, line);
  retractQuestions(actor, MATRIX_CHANNEL, getEventIds(line));
  for (const message of movedHere(actor, line)) retractMessage(actor, message);
  const part = findSentPart(db, line.id);
  if (part) markRetracted(db, part);
  for (const seq of [part, ...repliesQuoting(actor, line)].flatMap((each) => each?.message ?? []))
    retractMessage(actor, readMessage(db, seq));
}

/** Later replies that quote a line. An agent may do that even if it saw the line only as context. */
function repliesQuoting({ db }: Actor, { room, thread, id, seq, body }: LogEntry): (SentPart | undefined)[] {
  if (!isDistinctive(body)) return [];
  const quotes = createPhraseMatcher([body]);
  return (thread ? [thread] : [null, id])
    .flatMap((where) => readThread(db, room, where, LINES_SEARCHED))
    .filter((later) => later.seq > seq && quotes(later.body))
    .map((later) => findSentPart(db, later.id));
}

/** Handles a redacted edit. Clients then show the text from before that edit. */
function undoEdit(actor: Actor, arrival: EventMeta, line: LogEntry, id: string): void {
  const position = line.edits.findIndex((each) => each.id === id);
  const before = line.edits[position]?.before ?? "";
  const next = line.edits[position + 1];
  const edits = line.edits
    .filter((each) => each.id !== id)
    .map((each) => (each === next ? { ...each, before } : each));
  const revised = reviseLine(actor, line, { edits, body: next ? line.body : before });
  retractQuestions(actor, MATRIX_CHANNEL, [id]);
  if (!next && line.conversation !== null) resubmitLine(actor, arrival, revised, line.conversation);
}

function resubmitLine(actor: Actor, arrival: EventMeta, line: LogEntry, conversation: number): void {
  const { db } = actor;
  const text = getQuestionText(actor, line);
  const asked = getEventIds(line).findLast((id) => findAskedTurn(actor, MATRIX_CHANNEL, id));
  const moved = movedHere(actor, line).at(-1);
  if (!asked && moved?.text && moved.scope === toMatrixScope(line)) rewordMessage(db, moved.seq, text);
  const address = readConversation(db, conversation);
  if (!asked || !mayStillAsk(actor, toMatrixPlace(address), line.sender, asked)) return;
  tellUserError(actor, { address, id: arrival.id }, () =>
    editQuestion(actor, MATRIX_CHANNEL, asked, { id: arrival.id, text, scope: toMatrixScope(line) }),
  );
}

/** An edit is answered with the rights of the message that it changes, which its sender may have lost. */
function mayStillAsk(actor: Actor, { agent, room }: MatrixPlace, sender: string, id: string): boolean {
  const guest = isMatrixOwner(actor, sender) ? undefined : sender;
  if (findAskedTurn(actor, MATRIX_CHANNEL, id)?.run.setup?.guest === undefined) return guest === undefined;
  return agentsOpenTo(actor, room, guest).some(({ name }) => name === ownAgentName(actor, agent));
}

/** A line's messages that were imported when accounts were linked. Their runs were not imported. */
function movedHere({ db }: Actor, line: LogEntry): Message[] {
  const { conversation } = line;
  if (conversation === null) return [];
  return getEventIds(line).flatMap((id) => findImported(db, conversation, id) ?? []);
}

/** A line's id and those of its edits, since an edit may have been submitted as a message of its own. */
function getEventIds({ id, edits }: LogEntry): string[] {
  return [id, ...edits.map((each) => each.id)];
}

function isLatest({ db }: Actor, { room, thread, seq }: LogEntry): boolean {
  return readThread(db, room, thread, 1).at(-1)?.seq === seq;
}

/** Asks the homeserver, which alone decides whether someone may redact another person's event. */
export async function isRedacted(actor: Actor, room: string, id: string): Promise<boolean> {
  const [agent] = ownAgentsIn(actor, findJoinedRoom(actor.db, room));
  if (!agent) return false;
  const event = await homeserverAs(actor, agent).event(room, id).catch(ignoreMatrixRejection);
  return Redacted.safeParse(event).success;
}
