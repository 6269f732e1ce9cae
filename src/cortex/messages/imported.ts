import { and, eq, inArray, sql } from "drizzle-orm";
import { type Database, param, params, prepared, sqlList } from "../../platform/db/database.ts";
import { indexMessages } from "../search/keyword-index.ts";
import { messages } from "../tables.ts";
import type { Message } from "./messages.ts";

export type ImportedMessage = Pick<Message, "id" | "role" | "speaker" | "text" | "at"> & {
  untrusted?: boolean;
};

const insert = prepared((db) =>
  db
    .insert(messages)
    .values({
      ...params("conversation", "id", "role", "speaker", "text", "at"),
      scope: "owner",
      imported: true,
      untrusted: param("untrusted"),
    })
    .returning({ seq: messages.seq }),
);

/**
 * The messages whose ids are new to a conversation. Forgotten messages keep their ids, so they are not imported
 * again.
 */
export function findMissingMessages(
  db: Database,
  conversation: number,
  incoming: readonly ImportedMessage[],
): ImportedMessage[] {
  const ids = sqlList(incoming.map(({ id }) => id));
  const named = and(eq(messages.conversation, conversation), inArray(messages.id, ids));
  const rows = db.select({ id: messages.id }).from(messages).where(named).all();
  const storedIds = new Set(rows.map(({ id }) => id));
  return incoming.filter(({ id }) => !storedIds.has(id));
}

export function findImported(db: Database, conversation: number, id: string): Message | undefined {
  const named = and(eq(messages.conversation, conversation), eq(messages.id, id), sql`imported`);
  return db.select().from(messages).where(named).get();
}

/** Appends messages that were said elsewhere, for the owner alone, and makes them recallable. */
export function appendImported(db: Database, conversation: number, added: readonly ImportedMessage[]): void {
  indexMessages(db, storeImported(db, conversation, added));
}

/** Like `appendImported`, without adding them to the keyword index. */
export function storeImported(
  db: Database,
  conversation: number,
  added: readonly ImportedMessage[],
): Message[] {
  return added.map(({ untrusted = false, ...message }): Message => {
    const row = { ...message, conversation, scope: "owner", run: null, job: null, imported: true } as const;
    const { seq } = insert(db).get({ ...row, untrusted: Number(untrusted) });
    return { ...row, steps: 0, drewOn: null, attachments: null, choices: null, untrusted, seq };
  });
}
