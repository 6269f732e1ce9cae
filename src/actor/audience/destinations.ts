// The owner's private chats, as places that a job can be told to report to.
import { z } from "zod";
import { clipToTokens } from "../../cortex/tokens.ts";
import { UserError } from "../../platform/errors.ts";
import { inlineCode } from "../../platform/markdown.ts";
import { configuredRooms } from "../config/rooms.ts";
import {
  API_CHANNEL,
  apiAddress,
  type Conversation,
  type ConversationAddress,
  findConversation,
  listConversations,
  UNTITLED,
} from "../conversations/conversations.ts";
import type { Actor } from "../interfaces/actor.ts";
import { findChannel } from "../interfaces/channel.ts";
import { isAudiencePrivate } from "./audience.ts";

export interface Destination {
  /** It names this chat and no other. */
  id: string;
  address: ConversationAddress;
  /** What the owner calls it, the best first. */
  names: string[];
}

export const DestinationName = z.string().trim().min(1).max(300);

const WEB = "web";
const MAX_WEB_CHATS = 200;
/** How many chats of each channel an error message lists. */
const MAX_LISTED = 5;
const NAME_TOKENS = 20;
/** As in "my Telegram chat". */
const FILLER = /^(?:(?:on|in|to|my|the|our|private) )+|(?: (?:app|chat|room|channel|bot))+$/g;

/** Asks no channel, so a Matrix room has only its id and its key in the configuration. */
export function listDestinations(actor: Actor, agent?: string): Destination[] {
  const linked = actor.channels.flatMap(({ privateChats }) => privateChats?.list(actor, agent) ?? []);
  const chats = listConversations(actor.db, API_CHANNEL, undefined, MAX_WEB_CHATS);
  const main = apiAddress();
  const web = chats.some(({ name }) => name === main.name) ? chats : [...chats, main];
  return [...linked, ...web].map((address) => destinationAt(actor, address));
}

export function destinationAt(actor: Actor, place: ConversationAddress | Conversation): Destination {
  const { channel, name, room } = place;
  const address = { channel, name, room };
  if (channel !== API_CHANNEL) {
    const keys = configuredRooms(actor).flatMap(({ id, key }) => (id === room ? key : []));
    return { id: room, address, names: keys };
  }
  const title = "title" in place && place.title !== UNTITLED ? place.title : "";
  return { id: `${WEB}:${name}`, address, names: [title, name].filter(Boolean) };
}

/** Adds the name that a chat has in its own app. A channel that is down adds none. */
export async function withChatName(actor: Actor, destination: Destination): Promise<Destination> {
  const { address, names } = destination;
  const chats = findChannel(actor, address)?.privateChats;
  const name = await chats?.fetchName?.(actor, address).catch(() => undefined);
  return name ? { ...destination, names: [name, ...names] } : destination;
}

export function fetchDestinations(actor: Actor, agent?: string): Promise<Destination[]> {
  return Promise.all(listDestinations(actor, agent).map((each) => withChatName(actor, each)));
}

/** By id, or else by channel, or else by name. The web app as a whole means its main chat. */
export function matchDestinations(actor: Actor, all: readonly Destination[], given: string): Destination[] {
  const channel = channelNamed(actor, given);
  const id = channel === API_CHANNEL ? `${WEB}:${apiAddress().name}` : given;
  const exact = all.filter((each) => each.id === id);
  if (exact.length > 0) return exact;
  if (channel) return all.filter(({ address }) => address.channel === channel);
  for (const wanted of [normalise(given), bare(given)]) {
    const named = all.filter(({ names }) => names.some((name) => normalise(name) === wanted));
    if (named.length > 0) return named;
  }
  const older = findConversation(actor.db, apiAddress(given.replace(`${WEB}:`, "")));
  return older ? [destinationAt(actor, older)] : [];
}

/** Each chat that some words may turn out to name, once the channels have said what their chats are called. */
export function possibleDestinations(actor: Actor, given: string, agent?: string): Destination[] {
  const all = listDestinations(actor, agent);
  const found = matchDestinations(actor, all, given);
  const isExact = ({ id, names }: Destination): boolean =>
    id === given || names.some((name) => normalise(name) === normalise(given));
  return channelNamed(actor, given) || found.some(isExact) ? found : all;
}

/** The one chat that `given` names. Otherwise it throws an error that lists the chats. */
export function requireDestination(actor: Actor, all: readonly Destination[], given: string): Destination {
  const found = matchDestinations(actor, all, given);
  if (found[0] && found.length === 1) return found[0];
  const asked = inlineCode(given);
  if (found.length > 1)
    throw new UserError("conflict", `${asked} could be several chats. Name one: ${listed(actor, found)}.`);
  throw new UserError("not_found", `${whyNone(actor, given)} It can report to: ${listed(actor, all)}.`);
}

/**
 * Also checks that the chat is private now. If the channel is down, it passes, since the outbox checks again for each
 * report.
 */
export async function findDestination(actor: Actor, given: string, agent?: string): Promise<Destination> {
  const found = requireDestination(actor, await fetchDestinations(actor, agent), given);
  const probe = { ...found.address, key: 0, title: "", activeAt: 0, setup: null };
  const conversation = findConversation(actor.db, found.address) ?? probe;
  if (await isAudiencePrivate(actor, conversation).catch(() => true)) return found;
  throw new UserError("forbidden", `Others can read ${inlineCode(given)} now, so nothing can report there.`);
}

/** Such as "Telegram" or "Matrix: Notes". `quote` keeps a name from being read as Markdown. */
export function describeDestination(actor: Actor, chat: Destination, quote = inlineCode): string {
  const label = findChannel(actor, chat.address)?.privateChats?.label ?? "the web chat";
  const [name] = chat.names;
  return name ? `${label} ${quote(clipToTokens(name, NAME_TOKENS))}` : label;
}

/** Whether a conversation was unlinked, left or opened to others. */
export function isDestinationLost(actor: Actor, { channel, room }: ConversationAddress): boolean {
  const chats = findChannel(actor, { channel })?.privateChats;
  return chats?.list(actor, undefined).every((address) => address.room !== room) ?? false;
}

function whyNone(actor: Actor, given: string): string {
  const chats = actor.channels.find(({ name }) => name === channelNamed(actor, given))?.privateChats;
  if (!chats)
    return `You have no private chat called ${inlineCode(given)}, and nothing reports to a room that others can read.`;
  const way = chats.howToLink(actor.env);
  return way
    ? `You have no private chat with me on ${chats.label} yet. ${way}`
    : `${chats.label} is not switched on here. Only the operator can do that.`;
}

function listed(actor: Actor, destinations: readonly Destination[]): string {
  return [...Map.groupBy(destinations, ({ address }) => address.channel).values()]
    .flatMap((chats) => [
      ...chats
        .slice(0, MAX_LISTED)
        .map((chat) => `${describeDestination(actor, chat)} (${inlineCode(chat.id)})`),
      ...(chats.length > MAX_LISTED ? [`${chats.length - MAX_LISTED} more`] : []),
    ])
    .join(", ");
}

function channelNamed({ channels }: Actor, given: string): string | undefined {
  const word = bare(given);
  if (word === WEB) return API_CHANNEL;
  return channels.find(({ name, privateChats }) => privateChats && name === word)?.name;
}

function bare(name: string): string {
  return normalise(name).replace(FILLER, "");
}

function normalise(name: string): string {
  return name
    .normalize("NFKC")
    .replace(/\s+/g, " ")
    .replace(/^["“'`# ]+|["”'` ]+$/g, "")
    .toLowerCase();
}
