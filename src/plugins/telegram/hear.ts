// An event's way into the account that serves its chat.
import type { Actor } from "../../actor/interfaces/actor.ts";
import { commandsFor } from "../../actor/commands/command.ts";
import { splitCommand } from "../../actor/commands/command-line.ts";
import { type Address, findConversation } from "../../actor/conversations/conversations.ts";
import { refuseIfSuspended } from "../../actor/account/status.ts";
import { agentsOpenTo, chooseResponder } from "../../actor/inbox/responder.ts";
import { namedIn } from "../../actor/config/teams.ts";
import { mark } from "../../platform/db/kv.ts";
import { rateLimit } from "../../platform/rate-limit.ts";
import { DEFAULT_AGENT } from "../../cortex/scope.ts";
import { ask, revise } from "./ask.ts";
import { press } from "./buttons.ts";
import { findGroup, followGroup, giveUpGroup, hostGroup, reviseGroup, roomOf } from "./chats.ts";
import type { Asking, ChatEvent, Heard, Said } from "./events.ts";
import { addressOf, isGroup, isOwner, nameOf } from "./place.ts";

/** Telegram repeats only what it has not seen acknowledged, so a repeat is recent. */
const UPDATES_KEPT = 100;

const seen = mark<number[]>("telegram-updates");
/** Strangers must not use up what the bot may send to a group. */
const mayTurnAway = rateLimit(1 / 60, 3);

export async function hear(actor: Actor, event: ChatEvent): Promise<Heard> {
  const { chat, topic } = event.place;
  const room = roomOf(actor, chat);
  if (!room) return undefined;
  if (wasSeen(actor, event)) return { repeated: true };
  const address = addressOf(room, topic);
  const group = isGroup(chat) ? findGroup(actor, chat) : undefined;
  if (group?.chat === chat && group.title !== event.title) reviseGroup(actor, chat, { title: event.title });

  if ("said" in event) return hearSaid(actor, event, event.said, address);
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

export async function adopt(actor: Actor, event: ChatEvent): Promise<boolean> {
  const { place, title, sender } = event;
  if (!isOwner(actor, sender.id)) return false;
  await hostGroup(actor, place.chat, title, sender.id);
  if (event.kind === "added") once(actor, event, () => {});
  return true;
}

async function hearSaid(actor: Actor, event: ChatEvent, said: Said, address: Address): Promise<Heard> {
  const { sender, kind, update } = event;
  const fromOwner = isOwner(actor, sender.id);
  const text = /^\/start$/i.test(said.text) ? "/help" : said.text;
  const command = splitCommand(text)?.name;
  const addressed = said.addressed || commandsFor({ actor, fromOwner }).some(({ name }) => name === command);
  if (!addressed && !said.album) return {};
  refuseIfSuspended(actor.db);

  const asker = fromOwner ? {} : await admitGuest(actor, sender, text, address);
  if (!asker) {
    if (!said.addressed || kind === "edit" || !mayTurnAway(actor.db)) return {};
    const say = `I answer only my owner and their guests. They can list ${nameOf(sender.id)} as one.`;
    return { say: once(actor, event, () => say) };
  }
  const asking: Asking = { ...said, ...asker, text, addressed, address };
  once(actor, event, () => (kind === "edit" ? revise(actor, asking, `edit-${update}`) : ask(actor, asking)));
  return {};
}

/** One bot speaks for all agents: the one that is named, or else the conversation's, or else any open to the guest. */
async function admitGuest(
  actor: Actor,
  { id, name }: ChatEvent["sender"],
  text: string,
  address: Address,
): Promise<Pick<Asking, "agent" | "guest" | "speaker"> | undefined> {
  const guest = nameOf(id);
  const present = agentsOpenTo(actor, address.room, guest).map((agent) => agent.name);
  const usual = findConversation(actor.db, address)?.setup?.agent ?? DEFAULT_AGENT;
  const named = namedIn(actor, text);
  const mentioned = named.length > 0 ? named : present.includes(usual) ? [usual] : present.slice(0, 1);
  const responder = await chooseResponder(actor, {
    room: address.room,
    sender: guest,
    situation: { sender: "guest", present, mentioned, mentionsOthers: true, peopleInRoom: 2, agentStreak: 0 },
    talk: () => [],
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
