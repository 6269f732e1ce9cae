import { and, gt, ne, sql } from "drizzle-orm";
import { findImported } from "../../../cortex/messages/imported.ts";
import { type Message, makeRecallable } from "../../../cortex/messages/messages.ts";
import { messages } from "../../../cortex/tables.ts";
import { findAgent } from "../../config/agents.ts";
import {
  type Conversation,
  type ConversationAddress,
  findConversation,
  readConversation,
  updateTurnOptions,
} from "../../conversations/conversations.ts";
import type { InternalRun } from "../../conversations/options.ts";
import { conversations } from "../../conversations/tables.ts";
import type { Actor } from "../../interfaces/actor.ts";
import type { Merger } from "../../interfaces/merger.ts";
import { findModel } from "../../models/models.ts";
import { type SentPart, saveSentPart } from "../../outbox/sent-parts.ts";
import { sentParts } from "../../outbox/tables.ts";
import { pathHere } from "./files.ts";

const CONVERSATIONS_AT_ONCE = 200;
/** Even the longest messages then stay far below the 32 MB of one call between objects. */
const MESSAGES_AT_ONCE = 50;
const PARTS_AT_ONCE = 500;

export function remapAddress(actor: Actor, address: ConversationAddress): ConversationAddress {
  return (
    actor.linkers.find(({ channel }) => channel === address.channel)?.remapAddress(actor, address) ?? address
  );
}

/** One that this account has too goes on under the same name. */
export const conversationMerger: Merger<Conversation> = {
  name: "conversations",
  export: ({ db }, after = 0) =>
    db
      .select()
      .from(conversations)
      .where(gt(conversations.key, after))
      .orderBy(conversations.key)
      .limit(CONVERSATIONS_AT_ONCE)
      .all(),
  import(actor, { key, setup, ...conversation }, move) {
    const { db } = actor;
    const address = remapAddress(actor, conversation);
    const here =
      findConversation(db, address) ??
      db
        .insert(conversations)
        .values({ ...conversation, ...address, setup: toPortableOptions(actor, setup) })
        .returning()
        .get();
    move.recordKey("conversation", key, here.key);
  },
};

/** The rest of a setup refers to runs, which stay behind. */
function toPortableOptions(actor: Actor, setup: InternalRun | null): InternalRun {
  const { agent = "", model = "" } = setup ?? {};
  return { agent: findAgent(actor, agent)?.name, model: findModel(actor, model) };
}

/** They count as imported, so that no memories are drawn from them a second time. */
export const messageMerger: Merger<Message & { key: number; beforeFreshStart: boolean }> = {
  name: "messages",
  export: ({ db }, after = 0) =>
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
  import({ db }, { key, seq: _, beforeFreshStart, ...message }, move) {
    const conversation = move.findNewKey("conversation", message.conversation) as number;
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
    if (beforeFreshStart) updateTurnOptions(db, conversation, { since: seq });
    move.recordKey("message", key, seq);
  },
};

/** With these, an answer that is taken back on its channel still leaves the transcript. */
export const sentPartMerger: Merger<SentPart & { key: string }> = {
  name: "shown",
  export({ db }, after = '["",0]') {
    const [slot, part] = JSON.parse(after) as [string, number];
    return db
      .select()
      .from(sentParts)
      .where(sql`(${sentParts.slot}, ${sentParts.part}) > (${slot}, ${part})`)
      .orderBy(sentParts.slot, sentParts.part)
      .limit(PARTS_AT_ONCE)
      .all()
      .map((each) => ({ ...each, key: JSON.stringify([each.slot, each.part]) }));
  },
  import({ db }, { key: _, ...part }, move) {
    const message = part.message && move.findNewKey("message", part.message);
    if (message) saveSentPart(db, { ...part, message, buttons: null });
  },
};
