// Sends, edits and deletes a message's parts until its channel shows the given text. Drafts and final messages both use
// it.
import { type Choice, readMessage } from "../../cortex/messages/messages.ts";
import type { Scope } from "../../cortex/scope.ts";
import { logError } from "../../platform/log.ts";
import { fetchSendTarget, mayShow } from "../audience/audience.ts";
import type { Conversation } from "../conversations/conversations.ts";
import type { Actor } from "../interfaces/actor.ts";
import {
  type FilePart,
  findChannel,
  type MessagePart,
  type SendTarget,
  type Transport,
  Undeliverable,
} from "../interfaces/channel.ts";
import { findFile, readFileBytes } from "../workspace/store.ts";
import {
  listSentParts,
  markRetracted,
  reserveSentPart,
  type SentPart,
  saveSentPart,
  unsentPart,
} from "./sent-parts.ts";

export interface Delivery extends Pick<MessagePart, "kind" | "question" | "defused"> {
  actor: Actor;
  conversation: Conversation;
  scope: Scope;
  slot: string;
  /** Its position in the transcript. Null for a draft. */
  message: number | null;
  /**
   * Checked before each send, since a message can be erased meanwhile, and a draft can be overtaken by the final text.
   */
  isWanted(): boolean;
}

export interface DeliveryContent {
  text: string;
  choices: Choice[];
  /** Paths in the workspace. */
  files: string[];
  /** A spoken reply, which is stored nowhere. */
  audio?: Bytes;
  /** The text of the draft that is there now, whose unchanged parts are left alone. */
  previous?: string;
  /** The addresses that stay links when the others are defused. */
  keptLinks?: string[];
}

export type DeliveryResult = "shown" | "unwanted" | "withheld";

type Bytes = Omit<FilePart, "id" | "question">;
type TextPiece = { text: string; choices: Choice[] };
type Piece = TextPiece | { path: string } | { audio: Bytes };

/** The way to a conversation whose audience has just been checked. */
interface Route {
  transport: Transport;
  target: SendTarget;
}

type Sending = Delivery & Route;

/**
 * The latest delivery in each conversation. Deliveries run one at a time, so that a draft cannot overwrite the final
 * text.
 */
const deliveriesInFlight = new WeakMap<Actor, Map<number, Promise<unknown>>>();

/** `from` is the first part to use. It can be called again after any failure. */
export async function deliverContent(
  delivery: Delivery,
  content: DeliveryContent,
  from = 0,
): Promise<DeliveryResult> {
  const queue = deliveriesInFlight.getOrInsertComputed(delivery.actor, () => new Map());
  const { key } = delivery.conversation;
  const work = Promise.allSettled([queue.get(key)]).then(() => deliverPieces(delivery, content, from));
  queue.set(key, work);
  try {
    return await work;
  } finally {
    if (queue.get(key) === work) queue.delete(key);
  }
}

async function deliverPieces(
  delivery: Delivery,
  content: DeliveryContent,
  from: number,
): Promise<DeliveryResult> {
  const { actor, conversation, slot, message } = delivery;
  const transport = findChannel(actor, conversation)?.transport;
  if (!transport) throw new Undeliverable(`The channel "${conversation.channel}" cannot send.`);
  const safe = (text: string): string =>
    (delivery.defused && transport.defuseLinks?.(text, content.keptLinks ?? [])) || text;
  const pieces = splitIntoPieces(transport, { ...content, text: safe(content.text) });
  const before = content.previous ? transport.split(safe(content.previous)) : [];
  const sentBefore = listSentParts(actor.db, slot);

  let target: SendTarget | undefined;
  for (const [offset, piece] of pieces.entries()) {
    const found = sentBefore.find(({ part }) => part === from + offset);
    if (found?.message && found.message === message) {
      if ("text" in piece) await resumeButtons(transport, delivery, found, piece);
      continue;
    }
    if ("text" in piece && piece.text === before[offset]) continue;
    target = await fetchSendTarget(actor, conversation);
    if (!delivery.isWanted()) return "unwanted";
    if (!mayShow(delivery.scope, target.audience.private)) return "withheld";
    const sentPart = found ?? unsentPart(slot, from + offset);
    const opensFiles = offset === pieces.length - content.files.length;
    const sending = { ...delivery, transport, target };
    if (opensFiles && (await deliverAlbum(sending, sentPart, content.files))) break;
    if ("path" in piece) await deliverFile(sending, sentPart, piece.path);
    else if ("audio" in piece) await deliverBytes(sending, sentPart, piece.audio);
    else await deliverText(sending, sentPart, piece, found !== undefined);
  }
  const surplus = sentBefore.filter(({ part }) => part >= from + pieces.length);
  await retractParts(actor, conversation, surplus, target);
  return "shown";
}

/** Removes parts from their channel, with their buttons. */
export async function retractParts(
  actor: Actor,
  conversation: Conversation,
  parts: SentPart[],
  target?: SendTarget,
): Promise<void> {
  const transport = findChannel(actor, conversation)?.transport;
  if (!transport) return;
  for (const part of parts.filter(({ handle }) => handle)) {
    target ??= await fetchSendTarget(actor, conversation);
    await retract({ transport, target }, [part.handle, ...(part.buttons ?? [])]);
    markRetracted(actor.db, part);
  }
}

function splitIntoPieces(transport: Transport, { text, choices, files, audio }: DeliveryContent): Piece[] {
  const texts = text === "" && (files.length > 0 || audio) ? [] : transport.split(text);
  return [
    ...texts.map((part, position) => ({ text: part, choices: position === texts.length - 1 ? choices : [] })),
    ...files.map((path) => ({ path })),
    ...(audio ? [{ audio }] : []),
  ];
}

/**
 * `mayDiffer` says that the channel may already show this part with another text. Sending it again under the same id
 * returns its handle, and an edit then corrects the text.
 */
async function deliverText(
  sending: Sending,
  sentPart: SentPart,
  piece: TextPiece,
  mayDiffer: boolean,
): Promise<void> {
  const { transport, target, kind, question, message, defused = false } = sending;
  const { db } = target.actor;
  const part = { ...piece, kind, question, defused };
  const version = { ...part, id: `${sendId(sentPart)}.${message ?? crypto.randomUUID()}` };
  if (kind === "draft" && !mayDiffer) reserveSentPart(db, sentPart.slot, sentPart.part);
  const sent = sentPart.handle ?? (await transport.send(target, { ...part, id: sendId(sentPart) }));
  const handle = (mayDiffer && (await transport.edit(target, sent, version))) || sent;

  // A draft's buttons stay from one edit to the next.
  if (kind === "draft" && sentPart.buttons !== null && sentPart.message === null && handle === sent) return;
  // Saved before the buttons are sent, since someone may react to the new text at once.
  const now = saveSentPart(db, { ...sentPart, handle, message });
  if (!sentPart.buttons && piece.choices.length === 0) return;
  await retract(sending, sentPart.buttons ?? []);
  // A draft's id changes with each edit. Its first buttons get a stable id, so that they are not doubled after a crash.
  const id = kind === "draft" && sentPart.buttons === null ? `${sendId(sentPart)}.first` : version.id;
  saveSentPart(db, { ...now, buttons: await offerButtons(sending, handle, { ...part, id }) });
}

/**
 * Finishes the buttons of a text that was sent before a crash or an outage. Sending them again returns the existing
 * ones.
 */
async function resumeButtons(
  transport: Transport,
  { actor, conversation, kind, question }: Delivery,
  sentPart: SentPart,
  piece: TextPiece,
): Promise<void> {
  const old = sentPart.buttons ?? [];
  if (!sentPart.handle || (old.length === 0 && piece.choices.length === 0)) return;
  const route = { transport, target: await fetchSendTarget(actor, conversation) };
  const id = `${sendId(sentPart)}.${sentPart.message}`;
  const buttons = await offerButtons(route, sentPart.handle, { id, ...piece, kind, question });
  const stale = old.filter((button) => !buttons.includes(button));
  await retract(route, stale);
  saveSentPart(actor.db, { ...sentPart, buttons });
}

/** A room can forbid buttons. That is no failure, since the message's text also says what to send. */
async function offerButtons(route: Route, handle: string, part: MessagePart): Promise<string[]> {
  try {
    return (await route.transport.sendButtons?.(route.target, handle, part)) ?? [];
  } catch (error) {
    if (!(error instanceof Undeliverable)) throw error;
    logError("display.buttons", error);
    return [];
  }
}

async function deliverFile(sending: Sending, sentPart: SentPart, path: string): Promise<void> {
  const apologise = (reason: string): Promise<void> => {
    const text = `I could not send the file ${toFileName(path)}. ${reason}`;
    return deliverText(sending, sentPart, { text, choices: [] }, false);
  };
  const file = loadFilePart(sending, sentPart, path);
  if (typeof file === "string") return apologise(file);
  try {
    await deliverBytes(sending, sentPart, file);
  } catch (error) {
    if (!(error instanceof Undeliverable)) throw error;
    logError("display.file", error);
    await apologise("The server refused it. It may be over the size that it allows.");
  }
}

async function deliverBytes(sending: Sending, sentPart: SentPart, file: Bytes): Promise<void> {
  const { transport, target, question, message } = sending;
  const handle = await transport.sendFile(target, { ...file, id: sendId(sentPart), question });
  saveSentPart(target.actor.db, { ...sentPart, message, handle });
}

/** False if the files have to go one by one. */
async function deliverAlbum(sending: Sending, first: SentPart, paths: string[]): Promise<boolean> {
  const { transport, target, actor, message } = sending;
  if (!transport.sendAlbum || paths.length < 2) return false;
  const partAt = (offset: number): SentPart => ({ ...first, part: first.part + offset });
  const files = paths.map((path, offset) => loadFilePart(sending, partAt(offset), path));
  if (!files.every((file) => typeof file !== "string")) return false;
  try {
    for (const [offset, handle] of (await transport.sendAlbum(target, files)).entries())
      saveSentPart(actor.db, { ...partAt(offset), message, handle });
    return true;
  } catch (error) {
    if (error instanceof Undeliverable) return false;
    throw error;
  }
}

/** The file, or the reason why it cannot be sent. */
function loadFilePart(delivery: Delivery, sentPart: SentPart, path: string): FilePart | string {
  const { actor, question, message, scope } = delivery;
  const file = findFile(actor.db, path);
  if (!file) return "It has been deleted.";
  // Permission to send a file to others covers it only as it was when the message was posted.
  if (scope !== "owner" && message && file.at > readMessage(actor.db, message).at)
    return "It has changed since I was asked to.";
  const bytes = readFileBytes(actor.db, file);
  return { id: sendId(sentPart), question, name: toFileName(path), type: file.type, bytes };
}

function toFileName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** A room can forbid deleting messages. That must not fail the delivery. */
async function retract({ transport, target }: Route, handles: (string | null)[]): Promise<void> {
  for (const handle of handles.filter((each) => each !== null)) {
    await transport.retract(target, handle).catch((error: unknown) => {
      if (!(error instanceof Undeliverable)) throw error;
    });
  }
}

function sendId({ slot, part, retractions }: SentPart): string {
  return retractions > 0 ? `${slot}.${part}-${retractions}` : `${slot}.${part}`;
}
