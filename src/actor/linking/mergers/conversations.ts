import { and, gt, ne, sql } from "drizzle-orm";
import type { Actor } from "../../interfaces/actor.ts";
import { findAgent } from "../../config/agents.ts";
import { type Address, type Conversation, findConversation, readConversation, reviseSetup } from "../../conversations/conversations.ts";
import type { Mover } from "../../interfaces/merger.ts";
import { findModel } from "../../models/models.ts";
import { type ShownPart, saveShown } from "../../outbox/sent-parts.ts";
import { conversations } from "../../conversations/tables.ts";
import { shown } from "../../outbox/tables.ts";
import { findImported } from "../../../cortex/messages/imported.ts";
import { type Message, makeRecallable } from "../../../cortex/messages/messages.ts";
import { messages } from "../../../cortex/tables.ts";
import { pathHere } from "./files.ts";
import type { InternalRun } from "../../conversations/options.ts";

const CONVERSATIONS_AT_ONCE = 200;
/** Even the longest messages then stay far below the 32 MB of one call between objects. */
const MESSAGES_AT_ONCE = 50;
const PARTS_AT_ONCE = 500;

export function rehome(actor: Actor, address: Address): Address {
  return actor.linkers.find(({ channel }) => channel === address.channel)?.rehome(actor, address) ?? address;
}

/** One that this account has too goes on under the same name. */
export const conversationMover: Mover<Conversation> = {
  name: "conversations",
  pack: ({ db }, after = 0) =>
    db
      .select()
      .from(conversations)
      .where(gt(conversations.key, after))
      .orderBy(conversations.key)
      .limit(CONVERSATIONS_AT_ONCE)
      .all(),
  unpack(actor, { key, setup, ...conversation }, move) {
    const { db } = actor;
    const address = rehome(actor, conversation);
    const here =
      findConversation(db, address) ??
      db
        .insert(conversations)
        .values({ ...conversation, ...address, setup: choicesOf(actor, setup) })
        .returning()
        .get();
    move.note("conversation", key, here.key);
  },
};

/** The rest of a setup refers to runs, which stay behind. */
function choicesOf(actor: Actor, setup: InternalRun | null): InternalRun {
  const { agent = "", model = "" } = setup ?? {};
  return { agent: findAgent(actor, agent)?.name, model: findModel(actor, model) };
}

/** They count as imported, so that no memories are drawn from them a second time. */
export const messageMover: Mover<Message & { key: number; beforeFreshStart: boolean }> = {
  name: "messages",
  pack: ({ db }, after = 0) =>
    db
      .select()
      .from(messages)
      .where(and(gt(messages.seq, after), ne(messages.text, "")))
      .orderBy(messages.seq)
      .limit(MESSAGES_AT_ONCE)
      .all()
      .map((message) => {
        const since = readConversation(db, message.conversation).setup?.since ?? 0;
        return { ...message, key: message.seq, beforeFreshStart: message.seq <= since };
      }),
  unpack({ db }, { key, seq: _, beforeFreshStart, ...message }, move) {
    const conversation = move.keyOf("conversation", message.conversation) as number;
    const { seq } = db
      .insert(messages)
      .values({
        ...message,
        conversation,
        id: findImported(db, conversation, message.id) ? `${message.id}.${move.link.at}.${key}` : message.id,
        attachments: message.attachments?.map((path) => pathHere(db, move.link, path)),
        imported: true,
        // Tool steps stay behind, and with them what a button would act on.
        steps: 0,
        choices: null,
      })
      .returning({ seq: messages.seq })
      .get();
    makeRecallable(db, [seq]);
    if (beforeFreshStart) reviseSetup(db, conversation, { since: seq });
    move.note("message", key, seq);
  },
};

/** With these, an answer that is taken back on its channel still leaves the transcript. */
export const shownMover: Mover<ShownPart & { key: string }> = {
  name: "shown",
  pack({ db }, after = '["",0]') {
    const [slot, part] = JSON.parse(after) as [string, number];
    return db
      .select()
      .from(shown)
      .where(sql`(${shown.slot}, ${shown.part}) > (${slot}, ${part})`)
      .orderBy(shown.slot, shown.part)
      .limit(PARTS_AT_ONCE)
      .all()
      .map((each) => ({ ...each, key: JSON.stringify([each.slot, each.part]) }));
  },
  unpack({ db }, { key: _, ...part }, move) {
    const message = part.message && move.keyOf("message", part.message);
    if (message) saveShown(db, { ...part, message, buttons: null });
  },
};
