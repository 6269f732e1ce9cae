import { and, eq, inArray } from "drizzle-orm";
import { type Database, given, listOf, steady } from "../cortex/database.ts";
import type { Scope } from "../cortex/scope.ts";
import type { Forgetter } from "./forget.ts";
import { summaries } from "./tables.ts";

export type ConversationSummary = typeof summaries.$inferSelect;

const select = steady((db) =>
  db
    .select()
    .from(summaries)
    .where(and(eq(summaries.conversation, given("conversation")), eq(summaries.scope, given("scope"))))
    .prepare(),
);

export function summaryOf(db: Database, conversation: number, scope: Scope): ConversationSummary | undefined {
  return select(db).get({ conversation, scope });
}

export function saveSummary(db: Database, summary: ConversationSummary): void {
  db.insert(summaries)
    .values(summary)
    .onConflictDoUpdate({ target: [summaries.conversation, summaries.scope], set: summary })
    .run();
}

export function dropSummaries(db: Database, scope: Scope): void {
  db.delete(summaries).where(eq(summaries.scope, scope)).run();
}

/**
 * A summary can hold anything in other words, so all of them go with a phrase or a memory, and are written again from
 * what is left. A deleted conversation or a retracted message takes only its own.
 */
export const summaryForgetter: Forgetter = {
  tables: [summaries],
  *find({ db }, { touches, phrases, memories, conversations, affected }, found) {
    const isSweeping = phrases
      ? found.length > 0 ||
        db
          .select()
          .from(summaries)
          .all()
          .some(({ text }) => touches(text))
      : memories.size > 0 && conversations.size === 0;
    const own = inArray(summaries.conversation, listOf(affected));
    yield {
      erase: () =>
        db
          .delete(summaries)
          .where(isSweeping ? undefined : own)
          .run(),
    };
  },
};
