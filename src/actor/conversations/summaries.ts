import { and, eq } from "drizzle-orm";
import type { Scope } from "../../cortex/scope.ts";
import { type Database, param, prepared, upsertRow } from "../../platform/db/database.ts";
import { summaries } from "./tables.ts";

export type Summary = typeof summaries.$inferSelect;

const select = prepared((db) =>
  db
    .select()
    .from(summaries)
    .where(and(eq(summaries.conversation, param("conversation")), eq(summaries.scope, param("scope")))),
);

export function findSummary(db: Database, conversation: number, scope: Scope): Summary | undefined {
  return select(db).get({ conversation, scope });
}

export function saveSummary(db: Database, summary: Summary): void {
  upsertRow(db, summaries, summary);
}

export function dropSummaries(db: Database, scope: Scope): void {
  db.delete(summaries).where(eq(summaries.scope, scope)).run();
}
