import { sql } from "drizzle-orm";
import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { IntentQuestion, Round } from "../compiler/intent.ts";
import { PLAN_STATES } from "./lifecycle.ts";

export interface PlanRequest {
  prose: string;
  skill?: string | undefined;
  verb?: string | undefined;
  /** The user's answers and corrections so far. A relayed one is in their agent's words. */
  rounds: (Round & { relayed: boolean })[];
  /** Addresses in those that the user chose. */
  chosen: string[];
  agent: string;
  model?: string | undefined;
}

/** A plan's documents are in the journal, and these rows name them by their entries. */
export const plans = sqliteTable(
  "plans",
  {
    id: text().primaryKey(),
    state: text({ enum: PLAN_STATES }).notNull(),
    /** The conversation that it reports to. */
    origin: integer().notNull(),
    /** The message that asked for it. */
    source: integer(),
    request: text({ mode: "json" }).$type<PlanRequest>().notNull(),
    /** What the user has yet to answer. */
    questions: text({ mode: "json" }).$type<IntentQuestion[]>(),
    /** The document that is proposed or in force. */
    document: integer(),
    /** The last that the owner accepted. */
    accepted: integer(),
    /** A material change that awaits the owner. */
    amendment: integer(),
    /** While it is executing: no node starts. */
    halted: integer({ mode: "boolean" }).notNull().default(false),
    /** In tokens. Calls in flight are in it at the most that they can cost. */
    spent: integer().notNull().default(0),
    /** Why it ended or halted, or its result. */
    note: text(),
    /** It was asked for or drafted after reading text from outside. */
    untrusted: integer({ mode: "boolean" }).notNull(),
    /** It came with an import. It goes on in the account that it came from, and here can only be read or cancelled. */
    imported: integer({ mode: "boolean" }).notNull().default(false),
    at: integer().notNull(),
  },
  (table) => [
    index("plans_by_time").on(table.at),
    index("plans_open").on(table.at).where(sql`state NOT IN ('completed', 'failed', 'cancelled')`),
  ],
);

/**
 * - `approving`: a call of its waits for approval.
 * - `asking`: a gate waits for its answer.
 * - `stumbled`: it did not work, and the walker has yet to apply the skill's failure modes.
 * - `held`: it did not work, and the owner is asked what to do.
 */
export const NODE_STATES = [
  "pending",
  "running",
  "approving",
  "asking",
  "stumbled",
  "held",
  "done",
  "skipped",
  "failed",
  "stopped",
] as const;

const FAILURE_KINDS = [
  "tool_failure",
  "external_failure",
  "out_of_budget",
  "policy_violation",
  "unknown_information",
  "cancelled_by_user",
  "outcome_unknown",
  "not_approved",
] as const;

/** A node that has not been reached has no row. */
export const planNodes = sqliteTable(
  "plan_nodes",
  {
    plan: text().notNull(),
    id: text().notNull(),
    state: text({ enum: NODE_STATES }).notNull(),
    /** How often it was started. */
    attempt: integer().notNull().default(0),
    /** What it gave, what went wrong, or a gate's question. */
    output: text().notNull().default(""),
    mishap: text({ enum: FAILURE_KINDS }),
    /** Addresses that its searches turned up, or that the user typed in answer. */
    links: text({ mode: "json" }).$type<string[]>(),
    untrusted: integer({ mode: "boolean" }).notNull().default(false),
    /** It is not tried again before this. */
    due: integer(),
  },
  (table) => [primaryKey({ columns: [table.plan, table.id] })],
);
