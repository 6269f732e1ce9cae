import type { Actor } from "../../actor/interfaces/actor.ts";
import { RetryLater } from "../../platform/scheduler/agenda.ts";
import { findAgent } from "../../actor/config/agents.ts";
import { logError } from "../../platform/log.ts";
import type { Situation } from "../../actor/inbox/policy.ts";
import { receive } from "../../actor/inbox/receive.ts";
import { chooseResponder, type Responder } from "../../actor/inbox/responder.ts";
import { Refusal } from "../../platform/errors.ts";
import { requireMatrix } from "../settings.ts";
import { agentOf } from "../users.ts";
import { findJoinedRoom, isPrivateRoom, ownAgentsIn } from "./joined-rooms.ts";
import { captionOf } from "./meaning.ts";
import { addressOf, type Place, scopeOf, unlessRefused } from "./place.ts";
import { readBack } from "./read-back.ts";
import { planReceipt } from "./receipts.ts";
import { commandIn, situationOf } from "./situation.ts";
import { type Line, lineAt, readThread, settleLine } from "./thread-log.ts";
import { keepUpload } from "./uploads.ts";

/** How often a homeserver that does not answer is asked for a file or a thread, before the rest goes on without. */
const TRIES = 4;
const NEW_MS = 1000;
/** How long a message waits for an agent that it mentions and that has only been invited. */
const JOINING_MS = 30_000;
const TALK_LINES = 8;
const TALK_LENGTH = 1000;

/** Puts one sender's burst of pending lines to whoever answers it. */
export async function ask(actor: Actor, burst: readonly Line[], failures: number): Promise<void> {
  const { db } = actor;
  const [first] = burst;
  const answerer = first && (await answererOf(actor, first, burst, failures));
  if (!answerer) {
    for (const line of burst) settleLine(db, line, null);
    return;
  }
  const { place, responder } = answerer;
  const files = new Map<number, string | Refusal>();
  for (const line of burst) {
    if (!line.upload || line.upload.voice) continue;
    const keeping = keepUpload(actor, place, line, line.upload);
    files.set(line.seq, await keeping.catch((error: unknown) => refusalOf(error, failures)));
  }

  db.transaction(() => {
    // Edits and redactions have not waited for the downloads.
    for (const line of burst.flatMap(({ seq }) => lineAt(db, seq) ?? [])) {
      if (line.pendingSince === null) continue;
      settleLine(db, line, put(actor, place, responder, line, files.get(line.seq)));
      planReceipt(actor, place, line.id);
    }
  });
}

/** What an agent is told that a line says. */
export function questionIn(actor: Actor, line: Line): string {
  return commandIn(actor, line) ?? (captionOf(line) || `[Sent the file ${line.body}]`);
}

async function answererOf(
  actor: Actor,
  first: Line,
  burst: readonly Line[],
  failures: number,
): Promise<{ place: Place; responder: Responder } | undefined> {
  const room = findJoinedRoom(actor.db, first.room);
  const [reader] = ownAgentsIn(actor, room);
  if (!room || !reader) return undefined;
  if (failures < TRIES) await readBack(actor, { agent: reader, room: room.id }, first);
  const situation = situationOf(actor, room, first, burst);
  const isOnItsWay = (name: string): boolean => !situation.present.includes(name);
  if (situation.mentioned.some(isOnItsWay) && Date.now() < (first.pendingSince ?? 0) + JOINING_MS)
    throw new RetryLater(0);
  const talk = (): string[] =>
    readThread(actor.db, room.id, first.thread, TALK_LINES)
      .filter((line) => (first.private || !line.private) && line.at <= (burst.at(-1) ?? first).at)
      .map(({ sender, body }) => `${sender}: ${body.slice(0, TALK_LENGTH).toWellFormed()}`);
  const responder = await chooseResponder(actor, {
    room: room.id,
    sender: first.sender,
    situation,
    talk,
  });
  if (!responder) return undefined;
  const agent = agentOf(requireMatrix(actor.env), actor.account, responder.voice);
  return {
    responder,
    place: { agent, room: room.id, thread: threadFor(actor, responder, first, situation) },
  };
}

/** With no `thread_mode`, an agent opens threads only where its answers would get in other people's way. */
function threadFor(
  actor: Actor,
  { voice }: Responder,
  line: Line,
  { peopleInRoom }: Situation,
): string | null {
  const mode = findAgent(actor, voice)?.thread_mode;
  if (mode === "room") return null;
  if (line.thread || commandIn(actor, line)) return line.thread;
  return mode === "thread" || (peopleInRoom > 1 && !line.replyTo) ? line.id : null;
}

/** Returns the conversation that took the line, if one did. */
function put(
  actor: Actor,
  place: Place,
  { agent, guest }: Responder,
  line: Line,
  file: string | Refusal | undefined,
): number | null {
  const { upload } = line;
  const recording = upload?.voice && { ...upload.voice, source: upload.source, bytes: upload.size };
  const accepted = unlessRefused(actor, place, line.id, () => {
    if (file instanceof Refusal) throw new Refusal(file.code, `I could not take that file. ${file.message}`);
    return receive(actor, addressOf(place), {
      id: line.id,
      text: recording ? captionOf(line) : questionIn(actor, line),
      recording,
      attachments: file ? [file] : undefined,
      scope: scopeOf(line),
      vouched: isCurrent(actor, line),
      agent,
      guest,
      speaker: guest,
    });
  });
  return accepted?.conversation.key ?? null;
}

/** Whether a line is new, and its room as private or as shared as when it came. */
function isCurrent(actor: Actor, line: Line): boolean {
  const room = findJoinedRoom(actor.db, line.room);
  return room !== undefined && Date.now() - line.at < NEW_MS && isPrivateRoom(actor, room) === line.private;
}

function refusalOf(error: unknown, failures: number): Refusal {
  if (error instanceof Refusal) return error;
  if (failures < TRIES) throw error;
  logError("matrix.download", error);
  return new Refusal("not_found", "The homeserver did not hand it over. Please send it again.");
}
