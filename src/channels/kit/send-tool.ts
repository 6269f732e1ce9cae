// The tool with which a model sends files, or a message apart from its answer.
import { z } from "zod";
import {
  type ActorTool,
  type Conversation,
  type ConversationAddress,
  getReplyTarget,
  mayBeEncrypted,
  openConversation,
  post,
  readableFile,
  readConversation,
  type ToolContext,
  type TurnContext,
  tool,
  waitForDelivery,
} from "../../actor/index.ts";
import type { Scope } from "../../cortex/index.ts";
import { parseFilePath } from "../../platform/index.ts";
import { listLinkedRooms, toAddress, toScope } from "./address.ts";
import type { ChannelDefinition } from "./definition.ts";

const MAX_FILES = 10;
/** An album is in memory all at once. */
const MAX_BYTES = 20 * 2 ** 20;

export function createSendTool(channel: ChannelDefinition): ActorTool {
  const { name, label, sendToolNote = "" } = channel;
  return tool({
    name: `${name}_send`,
    description:
      `Send files, or a message apart from your answer, on ${label}: to this chat, or from elsewhere to the user's private chat. ${sendToolNote}`.trim(),
    parameters: z
      .object({
        text: z.string().trim().max(60_000).default(""),
        files: z.array(z.string()).max(MAX_FILES).default([]).describe("Paths"),
      })
      .refine(({ text, files }) => text !== "" || files.length > 0, "give text, files or both"),
    effect: "write",
    visible: () => true,
    surface: "action",
    shared: true,
    exposureReason: (context) =>
      mayBeEncrypted(context.actor, readConversation(context.actor.db, getReplyTarget(context).conversation))
        ? `This room is encrypted, and ${label} is not.`
        : undefined,
    async run(context, { text, files }) {
      const address = findSendAddress(channel, context);
      if (!address) throw new Error(`the user is not linked to ${label}.`);
      const found = files.map((path) => readableFile(context, parseFilePath(path)));
      if (found.reduce((sum, { size }) => sum + size, 0) > MAX_BYTES)
        throw new Error(`files: together they can have ${MAX_BYTES / 2 ** 20} MB. Send fewer at a time.`);
      const attachments = found.map(({ path }) => path);
      const message = { text, attachments, scope: toScope(channel, address.room) };
      const service = { label, advice: "The bot may be blocked in that chat." };
      return sendAndWait(context, address, message, service);
    },
  });
}

/** A private turn never sends to a group, and a shared turn sends only to its own. Undefined if nobody is linked. */
export function findSendAddress(
  channel: ChannelDefinition,
  context: TurnContext,
): ConversationAddress | undefined {
  const [linked] = listLinkedRooms(channel, context.actor);
  if (!linked) return undefined;
  const home = getHomeConversation(context);
  if (home.channel === channel.name && context.private === (toScope(channel, home.room) === "owner"))
    return home;
  return context.private ? toAddress(channel, linked) : undefined;
}

/** Where the user sees what comes of this turn. */
export function getHomeConversation({ actor, conversation }: TurnContext): Conversation {
  const key = conversation.setup?.home?.conversation;
  return key ? readConversation(actor.db, key) : conversation;
}

/** Posts a send tool's message, and returns what to tell the model. `advice` follows a refusal. */
export async function sendAndWait(
  context: ToolContext,
  address: ConversationAddress,
  message: { text: string; attachments: string[]; scope: Scope },
  { label, advice }: { label: string; advice: string },
): Promise<string> {
  const { actor } = context;
  const id = crypto.randomUUID();
  actor.db.transaction(() => {
    const conversation = openConversation(actor.db, address, message.text || "Files").key;
    post(actor, { ...message, id, conversation, role: "assistant", run: null, untrusted: context.tainted() });
  });
  const status = await waitForDelivery(actor.db, id);
  if (status === "refused") throw new Error(`${label} refused it. ${advice}`);
  return status === "sent" ? "Sent." : `Not out yet. It is queued, and goes as soon as ${label} takes it.`;
}
