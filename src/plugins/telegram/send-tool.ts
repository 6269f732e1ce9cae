import { z } from "zod";
import { mayBeEncrypted } from "../../actor/audience/audience.ts";
import { type Address, openConversation, readConversation } from "../../actor/conversations/conversations.ts";
import { homeOf } from "../../actor/audience/parent-turns.ts";
import { listLinks } from "../../actor/linking/links.ts";
import { fateOf, post } from "../../actor/outbox/outbox.ts";
import { type Equipment, type TurnContext, tool } from "../../actor/interfaces/tool.ts";
import { readableFile } from "../../actor/workspace/access.ts";
import { pathOf } from "../../platform/file-path.ts";
import { addressOf, CHANNEL, scopeOf } from "./place.ts";

const ALBUM = 10;
/** An album is in memory all at once. */
const MOST_BYTES = 20 * 2 ** 20;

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
  publishes: (context) =>
    mayBeEncrypted(context.actor, readConversation(context.actor.db, homeOf(context).conversation))
      ? "This room is encrypted, and Telegram is not."
      : undefined,
  async run(context, { text, files }) {
    const { actor } = context;
    const { db } = actor;
    const address = targetOf(context);
    if (!address) throw new Error("the user is not linked to Telegram.");
    const found = files.map((path) => readableFile(context, pathOf(path)));
    if (found.reduce((sum, { size }) => sum + size, 0) > MOST_BYTES)
      throw new Error(`files: together they can have ${MOST_BYTES / 2 ** 20} MB. Send fewer at a time.`);
    const id = crypto.randomUUID();
    db.transaction(() =>
      post(actor, {
        ...{ id, text, role: "assistant", run: null, untrusted: context.tainted() },
        conversation: openConversation(db, address, text || "Files").key,
        scope: scopeOf(address.room),
        attachments: found.map(({ path }) => path),
      }),
    );
    const fate = await fateOf(db, id);
    if (fate === "refused") throw new Error("Telegram refused it. The bot may be blocked in that chat.");
    return fate === "sent" ? "Sent." : "Not out yet. It is queued, and goes as soon as Telegram takes it.";
  },
});

export function equip(context: TurnContext): Equipment | undefined {
  return targetOf(context) && { tools: [telegramSend] };
}

/** A private turn never sends to a group, nor a shared one anywhere but its own. */
function targetOf({ actor, conversation, private: alone }: TurnContext): Address | undefined {
  const key = conversation.setup?.home?.conversation;
  const home = key ? readConversation(actor.db, key) : conversation;
  if (home.channel === CHANNEL && alone === (scopeOf(home.room) === "owner")) return home;
  const link = alone && listLinks(actor.db).find(({ channel }) => channel === CHANNEL);
  return link ? addressOf(link.subject) : undefined;
}
