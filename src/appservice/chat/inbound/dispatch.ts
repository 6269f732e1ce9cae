import {
  type Actor,
  chooseResponder,
  deleteFile,
  dropFile,
  filesIn,
  findAgent,
  keepSentFile,
  RESULTS_FOLDER,
  type Responder,
  receive,
} from "../../../actor/index.ts";
import {
  DOWNLOAD_TRIES,
  requireUploads,
  tellUserError,
  toDownloadError,
  toUploadFolder,
} from "../../../channels/kit/index.ts";
import { RetryLater, type UserError } from "../../../platform/index.ts";
import { getAgentUserId } from "../../owner.ts";
import { type AgentInRoom, downloadFile } from "../../wire.ts";
import { findJoinedRoom, isPrivateRoom, ownAgentsIn } from "../joined-rooms.ts";
import { scheduleReceipt } from "../outbound/receipts.ts";
import { MATRIX_CHANNEL, type MatrixPlace, toMatrixAddress, toMatrixScope } from "../place.ts";
import type { MatrixUpload } from "../tables.ts";
import { findLineBySeq, type LogEntry, readThread, settleLine } from "../threads/thread-log.ts";
import { backfillThread } from "./backfill.ts";
import { getCaption } from "./parse-event.ts";
import { buildSituation, commandIn } from "./situation.ts";

const HOMESERVER = { name: MATRIX_CHANNEL, label: "The homeserver" };
const NEW_MS = 1000;
/** How long a message waits for an agent that it mentions and that has only been invited. */
const JOINING_MS = 30_000;
const TALK_LINES = 8;
const TALK_LENGTH = 1000;

/** Submits one sender's burst of pending lines to the agent that should answer, if any. */
export async function dispatchBurst(actor: Actor, burst: LogEntry[], failures: number): Promise<void> {
  const { db } = actor;
  const [first] = burst;
  const answerer = first && (await resolveResponder(actor, first, burst, failures));
  if (!answerer) {
    for (const line of burst) settleLine(db, line, null);
    return;
  }
  const { place, responder } = answerer;
  const files = new Map<number, string | UserError>();
  for (const line of burst) {
    if (!line.upload || line.upload.voice) continue;
    const keeping = storeUpload(actor, place, line, line.upload);
    files.set(
      line.seq,
      await keeping.catch((error: unknown) => toDownloadError(HOMESERVER, error, failures)),
    );
  }

  db.transaction(() => {
    // The lines are read again, since they can be edited or redacted during the downloads.
    for (const line of burst.flatMap(({ seq }) => findLineBySeq(db, seq) ?? [])) {
      if (line.pendingSince === null) continue;
      settleLine(db, line, submitLine(actor, place, responder, line, files.get(line.seq)));
      scheduleReceipt(actor, place, line.id);
    }
  });
}

/** The text that an agent is given for a line. */
export function getQuestionText(actor: Actor, line: LogEntry): string {
  return commandIn(actor, line) ?? (getCaption(line) || `[Sent the file ${line.body}]`);
}

async function resolveResponder(
  actor: Actor,
  first: LogEntry,
  burst: LogEntry[],
  failures: number,
): Promise<{ place: MatrixPlace; responder: Responder } | undefined> {
  const room = findJoinedRoom(actor.db, first.room);
  const [reader] = ownAgentsIn(actor, room);
  if (!room || !reader) return undefined;
  if (failures < DOWNLOAD_TRIES) await backfillThread(actor, { agent: reader, room: room.id }, first);
  const situation = buildSituation(actor, room, first, burst);
  const isOnItsWay = (name: string): boolean => !situation.present.includes(name);
  if (situation.mentioned.some(isOnItsWay) && Date.now() < (first.pendingSince ?? 0) + JOINING_MS)
    throw new RetryLater(0);
  const recentLines = (): string[] =>
    readThread(actor.db, room.id, first.thread, TALK_LINES)
      .filter((line) => (first.private || !line.private) && line.at <= (burst.at(-1) ?? first).at)
      .map(({ sender, body }) => `${sender}: ${body.slice(0, TALK_LENGTH).toWellFormed()}`);
  const { sender } = first;
  const responder = await chooseResponder(actor, { room: room.id, sender, situation, recentLines });
  if (!responder) return undefined;
  const agent = getAgentUserId(actor, responder.voice);
  const thread = chooseThread(actor, responder.voice, first, situation.peopleInRoom);
  return { responder, place: { agent, room: room.id, thread } };
}

/** With no `thread_mode`, an agent starts a thread only in a room with several people. */
function chooseThread(actor: Actor, agent: string, line: LogEntry, peopleInRoom: number): string | null {
  const mode = findAgent(actor, agent)?.thread_mode;
  if (mode === "room") return null;
  if (line.thread || commandIn(actor, line)) return line.thread;
  return mode === "thread" || (peopleInRoom > 1 && !line.replyTo) ? line.id : null;
}

/** Returns the conversation that took the line, if one did. */
function submitLine(
  actor: Actor,
  place: MatrixPlace,
  { agent, guest }: Responder,
  line: LogEntry,
  file: string | UserError | undefined,
): number | null {
  const { upload } = line;
  const recording = upload?.voice && { ...upload.voice, source: upload.source, bytes: upload.size };
  const address = toMatrixAddress(place);
  const accepted = tellUserError(actor, { address, id: line.id }, () =>
    receive(actor, address, {
      id: line.id,
      text: recording ? getCaption(line) : getQuestionText(actor, line),
      recording,
      attachments: requireUploads(file ? [file] : []),
      scope: toMatrixScope(line),
      scopeIsCurrent: isCurrent(actor, line),
      agent,
      guest,
      speaker: guest,
    }),
  );
  return accepted?.conversation.key ?? null;
}

/** Whether a line has just arrived, and its room has not turned private or shared since. */
function isCurrent(actor: Actor, line: LogEntry): boolean {
  const room = findJoinedRoom(actor.db, line.room);
  return room !== undefined && Date.now() - line.at < NEW_MS && isPrivateRoom(actor, room) === line.private;
}

function storeUpload(
  actor: Actor,
  place: AgentInRoom,
  line: LogEntry,
  upload: MatrixUpload,
): Promise<string> {
  return keepSentFile(actor, upload, {
    scope: toMatrixScope(line),
    folder: getUploadFolder(line),
    download: (maxBytes) => downloadFile(actor, place, upload.source, maxBytes),
    isWanted: () => Boolean(findLineBySeq(actor.db, line.seq)?.upload),
  });
}

export function dropUpload(actor: Actor, line: LogEntry): void {
  for (const file of filesIn(actor.db, getUploadFolder(line))) deleteFile(actor, file);
  for (const file of filesIn(actor.db, `${RESULTS_FOLDER}/${getUploadFolder(line)}`))
    dropFile(actor.db, file);
}

function getUploadFolder({ room, id }: LogEntry): string {
  return toUploadFolder(MATRIX_CHANNEL, room, id);
}
