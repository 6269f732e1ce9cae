// Runs in the Worker, and takes an event to the account that serves its chat.
import {
  type ActorBinding,
  callActor,
  type LinkCode,
  parseLinkCode,
  type Rpc,
  resolveHomeAccount,
  voidLinkCode,
  type WorkerCall,
} from "../../actor/index.ts";
import { UserError } from "../../platform/index.ts";
import { qualifyId, toChatAccount } from "./address.ts";
import { type ChannelDefinition, openClient } from "./definition.ts";
import type { InboundEvent, InboundMessage } from "./events.ts";
import { adoptRpc, ingestRpc } from "./ingest.ts";
import { hintRpc, linkRpc } from "./pointer.ts";

const HOW_TO_LINK =
  "In the Dormouse web app, open Settings, then Channels, and choose Link a chat app, or send /link in its chat.";

export async function serveWebhook(
  channel: ChannelDefinition,
  { env, request }: WorkerCall,
): Promise<object> {
  if (!channel.settings(env)) throw new UserError("unauthorized", `${channel.label} is not set up here.`);
  return (await openClient(channel, env)).handleWebhook(request, (event) =>
    routeEvent(channel, env, event).catch((error: unknown) => {
      // After an error, the service delivers the event again.
      if (!(error instanceof UserError) || error.code === "unavailable") throw error;
      return error.message;
    }),
  );
}

/** Returns what to tell the sender, if anything. */
async function routeEvent(
  channel: ChannelDefinition,
  env: ActorBinding,
  event: InboundEvent,
): Promise<string | undefined> {
  const { chat, sender } = event;
  const isGroup = channel.isGroup(chat);
  const ingest = () => callHomeAccount(channel, env, chat, ingestRpc(channel), event);
  const adopt = () => callHomeAccount(channel, env, sender.id, adoptRpc(channel), event);
  const hint = async (): Promise<string | undefined> => {
    if (!(await callActor(env, toChatAccount(channel, chat), hintRpc(channel), null))) return undefined;
    return isGroup
      ? `I answer here once someone with a linked account addresses me. ${HOW_TO_LINK}`
      : `This chat is not linked to an account yet. ${HOW_TO_LINK}`;
  };

  if (event.kind === "added") {
    if ((await ingest())?.repeated) return undefined;
    if (!(await adopt())) return hint();
    return `Hello! I am ${sender.name}'s assistant. Mention me or reply to me, and I answer. Nothing private of theirs is known to me here. This group is ${qualifyId(channel, chat)}.`;
  }
  const message = "message" in event ? event.message : undefined;
  const code = message && parseLinkCode(env, message.text);
  if (code) return useLinkCode(channel, env, event, message, code);
  // The rest of a group's talk wakes no object, and is stored nowhere.
  if (message && !mayBeForBot(message)) return undefined;

  const result = await ingest();
  if (result) return result.say;
  if (event.kind === "press") return "This chat is not linked to an account.";
  if (event.kind !== "message" || !message?.addressed) return undefined;
  if (isGroup && (await adopt())) return (await ingest())?.say;
  if (/^[/!](start|link) +\S/i.test(message.text)) return `That is not a link code. ${HOW_TO_LINK}`;
  return hint();
}

/** A command that names no bot may be for this one, and only one part of an album has the caption. */
function mayBeForBot({ addressed, album, text }: InboundMessage): boolean {
  return addressed || album !== undefined || /^[/!]\w/.test(text);
}

/** Calls the account that a chat or a person points to. Undefined if there is none, or it has been deleted. */
async function callHomeAccount<Output>(
  channel: ChannelDefinition,
  env: ActorBinding,
  id: string,
  rpc: Rpc<InboundEvent, Output>,
  event: InboundEvent,
): Promise<Output | undefined> {
  const own = toChatAccount(channel, id);
  const home = await callActor(env, own, resolveHomeAccount, null);
  if (home === own) return undefined;
  return callActor(env, home, rpc, event).catch((error: unknown): undefined => {
    if (!(error instanceof UserError) || error.code !== "moved") throw error;
  });
}

async function useLinkCode(
  channel: ChannelDefinition,
  env: ActorBinding,
  { chat, kind }: InboundEvent,
  { untrusted }: InboundMessage,
  code: LinkCode,
): Promise<string | undefined> {
  if (channel.isGroup(chat)) {
    await callActor(env, code.home, voidLinkCode, code);
    return "Others can read this chat, so that code no longer works. Make a new one, and send it to me in private.";
  }
  if (kind !== "message") return undefined;
  // Whoever made the code could read all that is said here from then on.
  if (untrusted)
    return `That message holds a link code that may be someone else's, so I have ignored it. For one of your own: ${HOW_TO_LINK}`;
  await callActor(env, toChatAccount(channel, chat), linkRpc(channel), { person: chat, code });
  return undefined;
}
