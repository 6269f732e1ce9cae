import { type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { listParam, param } from "../platform/db/database.ts";
import { heads, messages } from "./tables.ts";

/** Who may see a memory or a message: all the owner's agents, one agent, one team, or everyone in one room. */
export type Scope = "owner" | `${"agent" | "team" | "room"}:${string}`;

export const Scope = z
  .string()
  .regex(
    /^(owner|(agent|team|room):.{1,400})$/,
    'must be "owner", or start with "agent:", "team:" or "room:"',
  )
  .transform((scope) => scope as Scope);

/** What one reader may see, and where what it writes goes. Every query takes one. */
export interface MemoryView {
  reads: readonly Scope[] | "all";
  writes: Scope;
  /** Memories outside `reads` that it may read, and never change. */
  granted?: readonly string[];
  /** How many memories its own scope may hold. */
  quota?: number;
}

/** The owner in person, who can inspect and change all that their agents know. */
export const OWNER_VIEW: MemoryView = { reads: "all", writes: "owner" };

export const DEFAULT_AGENT = "assistant";

/** An agent that is alone with its owner. */
export const PRIVATE_VIEW = {
  reads: ["owner", `agent:${DEFAULT_AGENT}`],
  writes: "owner",
} as const satisfies MemoryView;

export function canRead({ reads }: MemoryView, scope: Scope): boolean {
  return reads === "all" || reads.includes(scope);
}

/** A private turn may read a room's memory but not change it, since private words could end up there. */
export function canChange(view: MemoryView, scope: Scope): boolean {
  if (view.reads === "all" || scope === view.writes) return true;
  return /^(owner|team:)/.test(view.writes) && canRead(view, scope) && !scope.startsWith("room:");
}

/** Conditions for queries, which are then run with `viewValues`. */
export const MESSAGE_IN_VIEW: SQL = inScopes(sql`${messages.scope}`);
export const MEMORY_IN_VIEW: SQL = sql`(${inScopes(sql`${heads.scope}`)}
  OR ${heads.id} IN ${listParam("granted")})`;

export function viewValues({ reads, granted = [] }: MemoryView): { scopes: string; granted: string } {
  return { scopes: JSON.stringify(reads), granted: JSON.stringify(granted) };
}

function inScopes(scope: SQL): SQL {
  return sql`(${param("scopes")} = '"all"' OR ${scope} IN ${listParam("scopes")})`;
}
