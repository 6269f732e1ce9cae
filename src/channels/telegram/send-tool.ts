import { z } from "zod";
import {
  type ConversationAddress,
  getReplyTarget,
  listLinks,
  mayBeEncrypted,
  openConversation,
  post,
  readableFile,
  readConversation,
  type TurnContext,
  type TurnExtras,
  tool,
  waitForDelivery,
} from "../../actor/index.ts";
import { parseFilePath } from "../../platform/index.ts";
import { TELEGRAM_CHANNEL, toTelegramAddress, toTelegramScope } from "./place.ts";

const ALBUM = 10;
/** An album is in memory all at once. */
const MAX_BYTES = 20 * 2 ** 20;

export const telegramSend = tool({
  name: "telegram_send",
  description:
    "Send files, or a message apart from your answer, on Telegram: to this chat, or from elsewhere to the user's private chat. Several files make an album.",
  parameters: z
    .object({
      text: z.string().trim().max(60_000).default(""),
      files: z.array(z.string()).max(ALBUM).default([]).describe("Paths"),
    })
    .refine(({ text, files }) => text !== "" || files.length > 0, "give text, files or both"),
  effect: "write",
  visible: () => true,
  surface: "action",
  shared: true,
  exposureReason: (context) =>
    mayBeEncrypted(context.actor, readConversation(context.actor.db, getReplyTarget(context).conversation))
      ? "This room is encrypted, and Telegram is not."
      : undefined,
  async run(context, { text, files }) {
    const { actor } = context;
    const { db } = actor;
    const address = resolveTarget(context);
    if (!address) throw new Error("the user is not linked to Telegram.");
    const found = files.map((path) => readableFile(context, parseFilePath(path)));
    if (found.reduce((sum, { size }) => sum + size, 0) > MAX_BYTES)
      throw new Error(`files: together they can have ${MAX_BYTES / 2 ** 20} MB. Send fewer at a time.`);
    const id = crypto.randomUUID();
    db.transaction(() =>
      post(actor, {
        ...{ id, text, role: "assistant", run: null, untrusted: context.tainted() },
        conversation: openConversation(db, address, text || "Files").key,
        scope: toTelegramScope(address.room),
        attachments: found.map(({ path }) => path),
      }),
    );
    const fate = await waitForDelivery(db, id);
    if (fate === "refused") throw new Error("Telegram refused it. The bot may be blocked in that chat.");
    return fate === "sent" ? "Sent." : "Not out yet. It is queued, and goes as soon as Telegram takes it.";
  },
});

export function prepareTelegramTurn(context: TurnContext): TurnExtras | undefined {
  return resolveTarget(context) && { tools: [telegramSend] };
}

/** A private turn never sends to a group, nor a shared one anywhere but its own. */
function resolveTarget({
  actor,
  conversation,
  private: alone,
}: TurnContext): ConversationAddress | undefined {
  const key = conversation.setup?.home?.conversation;
  const home = key ? readConversation(actor.db, key) : conversation;
  if (home.channel === TELEGRAM_CHANNEL && alone === (toTelegramScope(home.room) === "owner")) return home;
  const link = alone && listLinks(actor.db).find(({ channel }) => channel === TELEGRAM_CHANNEL);
  return link ? toTelegramAddress(link.subject) : undefined;
}
