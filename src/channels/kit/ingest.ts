// Runs in the account that serves a chat. It drops repeats, admits guests, and passes each event on by its kind.
import {
  type Actor,
  agentsOpenTo,
  availableCommands,
  type ConversationAddress,
  chooseResponder,
  findConversation,
  findMentionedAgents,
  type Rpc,
  refuseIfSuspended,
  splitCommand,
} from "../../actor/index.ts";
import { DEFAULT_AGENT } from "../../cortex/index.ts";
import { kv, rateLimit } from "../../platform/index.ts";
import { isOwner, qualifyId, toAddress } from "./address.ts";
import { pressButton } from "./buttons.ts";
import type { ChannelDefinition } from "./definition.ts";
import type { AdmittedMessage, InboundEvent, InboundMessage } from "./events.ts";
import { findChatRoom, findGroup, giveUpGroup, hostGroup, moveGroup, updateGroup } from "./groups.ts";
import { dispatchEdit, dispatchMessage } from "./pending.ts";

/** Undefined if the account does not serve the chat after all. `say` is for the sender, and is not stored. */
type IngestResult = { say?: string | undefined; repeated?: boolean } | undefined;

/** A service repeats only what it has not seen acknowledged, so a repeat is recent. */
const EVENTS_KEPT = 100;

/** Strangers must not use up what the bot may send to a group. */
const mayTurnAway = rateLimit(1 / 60, 3);

export const ingestRpc = (channel: ChannelDefinition): Rpc<InboundEvent, IngestResult> => ({
  name: `${channel.name}.ingest`,
  async run(actor, event) {
    const { chat, thread, title } = event;
    const room = findChatRoom(channel, actor, chat);
    if (!room) return undefined;
    if (listSeen(channel, actor).includes(event.id)) return { repeated: true };
    const group = channel.isGroup(chat) ? findGroup(channel, actor, chat) : undefined;
    if (group?.chat === chat && title !== undefined && group.title !== title)
      updateGroup(channel, actor, chat, { title });

    if ("message" in event) return ingestMessage(channel, actor, event, toAddress(channel, room, thread));
    if (event.kind === "press") {
      refuseIfSuspended(actor.db);
      return { say: once(channel, actor, event, () => pressButton(channel, actor, room, event)) };
    }
    if (event.kind === "moved") await moveGroup(channel, actor, chat, event.to);
    // A group is also given up when the bot is added anew, so that whoever added it can take it over.
    else if (group?.chat === chat && (event.kind !== "left" || event.person === group.host))
      await giveUpGroup(channel, actor, chat);
    return {};
  },
});

/** Makes the event's sender the host of its group. False if they are not this account's owner. */
export const adoptRpc = (channel: ChannelDefinition): Rpc<InboundEvent, boolean> => ({
  name: `${channel.name}.host-group`,
  async run(actor, event) {
    const { chat, title = "", sender } = event;
    if (!isOwner(channel, actor, sender.id)) return false;
    await hostGroup(channel, actor, { chat, title, host: sender.id });
    if (event.kind === "added") once(channel, actor, event, () => {});
    return true;
  },
});

async function ingestMessage(
  channel: ChannelDefinition,
  actor: Actor,
  event: InboundEvent & { message: InboundMessage },
  address: ConversationAddress,
): Promise<IngestResult> {
  const { sender, kind, message } = event;
  const fromOwner = isOwner(channel, actor, sender.id);
  const command = splitCommand(message.text)?.name;
  const addressed =
    message.addressed || availableCommands({ actor, fromOwner }).some(({ name }) => name === command);
  if (!addressed && !message.album) return {};
  refuseIfSuspended(actor.db);

  const guest = qualifyId(channel, sender.id);
  const agent = fromOwner ? undefined : await chooseGuestAgent(actor, guest, message.text, address);
  if (!fromOwner && !agent) {
    if (!message.addressed || kind === "edit" || !mayTurnAway(actor.db)) return {};
    const say = `I answer only my owner and their guests. They can list ${guest} as one.`;
    return { say: once(channel, actor, event, () => say) };
  }
  const admitted: AdmittedMessage = {
    ...{ ...message, addressed, address },
    ...(!fromOwner && { agent, guest, speaker: `${sender.name} (${guest})` }),
  };
  once(channel, actor, event, () =>
    kind === "edit"
      ? dispatchEdit(channel, actor, admitted, `edit-${event.id}`)
      : dispatchMessage(channel, actor, admitted),
  );
  return {};
}

/** One bot speaks for all agents: the one that is named, or else the conversation's, or else any open to the guest. */
async function chooseGuestAgent(
  actor: Actor,
  guest: string,
  text: string,
  address: ConversationAddress,
): Promise<string | undefined> {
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
  return responder?.agent;
}

/** Version 0.1.0 stored numbers. */
const seenEvents = ({ name }: ChannelDefinition) => kv<(string | number)[]>(`${name}-updates`);

function listSeen(channel: ChannelDefinition, { db }: Actor): string[] {
  return seenEvents(channel).read(db)?.map(String) ?? [];
}

/** Runs `act` in the transaction that records the event as seen, unless it has been. */
function once<Result>(
  channel: ChannelDefinition,
  actor: Actor,
  { id }: InboundEvent,
  act: () => Result,
): Result | undefined {
  const seen = listSeen(channel, actor);
  if (seen.includes(id)) return undefined;
  return actor.db.transaction(() => {
    seenEvents(channel).write(actor.db, [...seen, id].slice(-EVENTS_KEPT));
    return act();
  });
}
