// An event's way into the account that serves its chat.
import {
  type Actor,
  agentsOpenTo,
  availableCommands,
  type ConversationAddress,
  chooseResponder,
  findConversation,
  findMentionedAgents,
  refuseIfSuspended,
  splitCommand,
} from "../../actor/index.ts";
import { DEFAULT_AGENT } from "../../cortex/index.ts";
import { kv, rateLimit } from "../../platform/index.ts";
import { dispatchMessage, revise } from "./ask.ts";
import { press } from "./buttons.ts";
import { findChatRoom, findGroup, followGroup, giveUpGroup, hostGroup, reviseGroup } from "./chats.ts";
import type { AgentRequest, ChatEvent, IngestResult, TelegramMessage } from "./events.ts";
import { isGroup, isTelegramOwner, toTelegramAddress, toTelegramName } from "./place.ts";

/** Telegram repeats only what it has not seen acknowledged, so a repeat is recent. */
const UPDATES_KEPT = 100;

const seen = kv<number[]>("telegram-updates");
/** Strangers must not use up what the bot may send to a group. */
const mayTurnAway = rateLimit(1 / 60, 3);

export async function ingestChatEvent(actor: Actor, event: ChatEvent): Promise<IngestResult> {
  const { chat, topic } = event.place;
  const room = findChatRoom(actor, chat);
  if (!room) return undefined;
  if (wasSeen(actor, event)) return { repeated: true };
  const address = toTelegramAddress(room, topic);
  const group = isGroup(chat) ? findGroup(actor, chat) : undefined;
  if (group?.chat === chat && group.title !== event.title) reviseGroup(actor, chat, { title: event.title });

  if ("said" in event) return ingestMessage(actor, event, event.said, address);
  if (event.kind === "press") {
    refuseIfSuspended(actor.db);
    return { say: once(actor, event, () => press(actor, room, event)) };
  }
  if (event.kind === "migrated") await followGroup(actor, chat, event.to);
  else if (group?.chat !== chat) return {};
  // Whoever adds the bot anew takes the group over.
  else if (event.kind !== "left" || event.person === group?.host) await giveUpGroup(actor, chat);
  return {};
}

export async function adoptGroup(actor: Actor, event: ChatEvent): Promise<boolean> {
  const { place, title, sender } = event;
  if (!isTelegramOwner(actor, sender.id)) return false;
  await hostGroup(actor, place.chat, title, sender.id);
  if (event.kind === "added") once(actor, event, () => {});
  return true;
}

async function ingestMessage(
  actor: Actor,
  event: ChatEvent,
  said: TelegramMessage,
  address: ConversationAddress,
): Promise<IngestResult> {
  const { sender, kind, update } = event;
  const fromOwner = isTelegramOwner(actor, sender.id);
  const text = /^\/start$/i.test(said.text) ? "/help" : said.text;
  const command = splitCommand(text)?.name;
  const addressed =
    said.addressed || availableCommands({ actor, fromOwner }).some(({ name }) => name === command);
  if (!addressed && !said.album) return {};
  refuseIfSuspended(actor.db);

  const asker = fromOwner ? {} : await admitGuest(actor, sender, text, address);
  if (!asker) {
    if (!said.addressed || kind === "edit" || !mayTurnAway(actor.db)) return {};
    const say = `I answer only my owner and their guests. They can list ${toTelegramName(sender.id)} as one.`;
    return { say: once(actor, event, () => say) };
  }
  const asking: AgentRequest = { ...said, ...asker, text, addressed, address };
  once(actor, event, () =>
    kind === "edit" ? revise(actor, asking, `edit-${update}`) : dispatchMessage(actor, asking),
  );
  return {};
}

/** One bot speaks for all agents: the one that is named, or else the conversation's, or else any open to the guest. */
async function admitGuest(
  actor: Actor,
  { id, name }: ChatEvent["sender"],
  text: string,
  address: ConversationAddress,
): Promise<Pick<AgentRequest, "agent" | "guest" | "speaker"> | undefined> {
  const guest = toTelegramName(id);
  const present = agentsOpenTo(actor, address.room, guest).map((agent) => agent.name);
  const usual = findConversation(actor.db, address)?.setup?.agent ?? DEFAULT_AGENT;
  const named = findMentionedAgents(actor, text);
  const mentioned = named.length > 0 ? named : present.includes(usual) ? [usual] : present.slice(0, 1);
  const responder = await chooseResponder(actor, {
    room: address.room,
    sender: guest,
    situation: { sender: "guest", present, mentioned, mentionsOthers: true, peopleInRoom: 2, agentStreak: 0 },
    recentLines: () => [],
  });
  return responder && { agent: responder.agent, guest, speaker: `${name} (${guest})` };
}

function wasSeen({ db }: Actor, { update }: ChatEvent): boolean {
  return seen.read(db)?.includes(update) ?? false;
}

function once<Result>(actor: Actor, event: ChatEvent, act: () => Result): Result | undefined {
  const { db } = actor;
  if (wasSeen(actor, event)) return undefined;
  return db.transaction(() => {
    seen.write(db, [...(seen.read(db) ?? []), event.update].slice(-UPDATES_KEPT));
    return act();
  });
}
