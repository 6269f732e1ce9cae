import { eq } from "drizzle-orm";
import { z } from "zod";
import type { Actor } from "../actor/index.ts";
import { type Job, UserError } from "../platform/index.ts";
import { decryptFile, encryptFile, FileKey } from "./crypto/attachments.ts";
import { devices } from "./crypto/tables.ts";
import type { MessageEvent } from "./events.ts";
import { homeserverAs, ignoreMatrixRejection, MatrixRejection, type RoomState } from "./homeserver.ts";

/** An event may have 65,536 bytes. Encryption adds a third, and the homeserver ids, hashes and signatures. */
export const MAX_CONTENT_BYTES = 45_000;

export const ENCRYPTED = "m.room.encrypted";

/** One of the Actor's agents, in one room. */
export interface AgentInRoom {
  agent: string;
  room: string;
}

export interface OutgoingEvent {
  /** Sending the same id again returns the first event, and shows nothing new. */
  id: string;
  /** A message, unless this says otherwise. */
  type?: string;
  content: object;
}

export type ReceivedEvent = Omit<MessageEvent, "kind">;

export type DecryptResult =
  | { status: "readable"; type: string; content: Record<string, unknown> }
  /** Its key has not come yet. */
  | { status: "waiting" }
  /** `reason` is a sentence for the sender. */
  | { status: "unreadable"; reason: string };

const Mxc = z.string().regex(/^mxc:\/\/[\w[][\w.:[\]-]*\/[\w-]+$/);
const Attached = z.union([z.object({ file: FileKey.extend({ url: Mxc }) }), z.object({ url: Mxc })]);

/**
 * The one way for an Actor to put an event into a room. Returns the event's id.
 * `state` decides whether the event is encrypted, so it must have just been fetched.
 */
export async function sendEvent(
  actor: Actor,
  place: AgentInRoom,
  { id, type = "m.room.message", content }: OutgoingEvent,
  state: RoomState,
): Promise<string> {
  const homeserver = homeserverAs(actor, place.agent);
  if (!state.encrypted) return homeserver.send(place.room, id, type, content);
  const { encrypt } = await import("./crypto/megolm.ts");
  return homeserver.send(place.room, id, ENCRYPTED, await encrypt(actor, place, state, type, content));
}

/**
 * Uploads a file and sends the message, adding its `url` or `file` to the content. An upload takes long enough for
 * a room to change, so `stateNow` is asked after it too, and may throw to call the message off.
 */
export async function sendMatrixFile(
  actor: Actor,
  place: AgentInRoom,
  message: OutgoingEvent,
  file: { bytes: Uint8Array; type: string },
  stateNow: () => Promise<RoomState>,
): Promise<string> {
  const homeserver = homeserverAs(actor, place.agent);
  const send = (attached: object, state: RoomState): Promise<string> =>
    sendEvent(actor, place, { ...message, content: { ...message.content, ...attached } }, state);

  if (!(await stateNow()).encrypted) {
    const url = await homeserver.upload(file.bytes, file.type);
    const state = await stateNow();
    if (!state.encrypted) return send({ url }, state);
  }
  const { bytes, fileKey } = await encryptFile(file.bytes);
  const url = await homeserver.upload(bytes, "application/octet-stream");
  return send({ file: { ...fileKey, url } }, await stateNow());
}

/**
 * Gives an event as its sender wrote it. One that is not encrypted comes back as it is. A missing key is asked of
 * the homeserver, unless keys were fetched after `asOf`, so that many events cost one request.
 */
export async function decryptEvent(
  actor: Actor,
  place: AgentInRoom,
  event: ReceivedEvent,
  asOf: number,
): Promise<DecryptResult> {
  const redacted = Object.keys(event.content).length === 0;
  if (event.type !== ENCRYPTED || redacted)
    return { status: "readable", type: event.type, content: event.content };
  const { decrypt } = await import("./crypto/megolm.ts");
  return decrypt(actor, place, event, asOf);
}

/** People's clients encrypt only for devices that exist when they send, so call this before an agent joins them. */
export async function ensureDevice(actor: Actor, agent: string): Promise<void> {
  if (actor.db.select().from(devices).where(eq(devices.agent, agent)).get()?.published) return;
  const { publishDevice } = await import("./crypto/megolm.ts");
  await publishDevice(actor, agent);
}

export const deviceJob: Job<Actor> = {
  name: "matrix.device",
  run: (actor, agent) => ensureDevice(actor, agent).catch(ignoreMatrixRejection),
};

/** For an agent that is found to be in an encrypted room. */
export function scheduleDeviceSetup({ agenda }: Actor, agent: string): void {
  agenda.ensure({ lane: `${deviceJob.name}:${agent}`, job: deviceJob.name, ref: agent }, Date.now());
}

/** Downloads a message's file. A UserError says why that cannot work; other errors are worth a retry. */
export async function downloadFile(
  actor: Actor,
  place: AgentInRoom,
  content: unknown,
  maxBytes: number,
): Promise<Uint8Array> {
  const attached = Attached.safeParse(content).data;
  if (!attached) throw new UserError("invalid", "The message names no file on a homeserver.");
  const [, , server = "", media = ""] = ("file" in attached ? attached.file : attached).url.split("/");
  try {
    const bytes = await homeserverAs(actor, place.agent).download(server, media, maxBytes);
    return "file" in attached ? await decryptFile(bytes, attached.file) : bytes;
  } catch (error) {
    if (error instanceof MatrixRejection)
      throw new UserError("not_found", "The homeserver does not have the file.");
    throw error;
  }
}
