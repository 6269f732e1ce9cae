import { and, eq } from "drizzle-orm";
import type { Scope } from "../../cortex/scope.ts";
import { Cache, cachedQuery } from "../../platform/db/cache.ts";
import { type Database, param } from "../../platform/db/database.ts";
import { summaries } from "./tables.ts";

export type ConversationSummary = typeof summaries.$inferSelect;

export const summaryCache = new Cache();

const select = cachedQuery(summaryCache, (db) =>
  db
    .select()
    .from(summaries)
    .where(and(eq(summaries.conversation, param("conversation")), eq(summaries.scope, param("scope"))))
    .prepare(),
);

export function findSummary(
  db: Database,
  conversation: number,
  scope: Scope,
): ConversationSummary | undefined {
  return select(db).get({ conversation, scope });
}

export function saveSummary(db: Database, summary: ConversationSummary): void {
  summaryCache.clear(db);
  db.insert(summaries)
    .values(summary)
    .onConflictDoUpdate({ target: [summaries.conversation, summaries.scope], set: summary })
    .run();
}

export function dropSummaries(db: Database, scope: Scope): void {
  summaryCache.clear(db);
  db.delete(summaries).where(eq(summaries.scope, scope)).run();
}
