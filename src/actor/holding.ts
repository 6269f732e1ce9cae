// How modules take part in exporting, importing and deleting an account.
import type { SQL } from "drizzle-orm";
import type { SQLiteColumn, SQLiteTable } from "drizzle-orm/sqlite-core";
import type { Database } from "../cortex/database.ts";
import type { Mark } from "../cortex/marks.ts";
import type { Actor } from "./actor.ts";

/**
 * - `carried`: exported and imported. An account that has rows in it is not empty.
 * - `shown`: exported for the user to read, but it belongs to this account or deployment.
 * - `derived`: left out, and made again from what is imported.
 * - `withheld`: left out, as credentials and work in progress are.
 */
export type Fate = "carried" | "shown" | "derived" | "withheld";

/** A value in a row that readers look up in another table, and expect to find. Null refers to nothing. */
export interface Reference {
  from: SQLiteColumn | SQL;
  to: SQLiteColumn;
  /** The rows for which that holds. By default all. */
  where?: SQL;
}

export interface TableRule<Row = Record<string, unknown>> {
  table: SQLiteTable;
  fate: Fate;
  /** Columns that are left out. */
  without?: readonly string[];
  /** Even an empty account can have its few rows, and the imported ones overwrite them. */
  overwrites?: boolean;
  /** A hash commits to its text, so no secret can be blanked in it. */
  verbatim?: boolean;
  /** An import is refused if one of these leads nowhere. */
  references?: readonly Reference[];
  /** Makes a row fit for its new account, or refuses it. Anyone can write an export, so check what limits rest on. */
  adapt?(row: Row, actor: Actor): Row;
}

/** An operation of the Actor's, to be called later with this input. */
export interface Errand {
  name: string;
  input: unknown;
}

export interface Holding {
  /** Every table has a rule, and a test checks that. */
  tables: readonly TableRule[];
  /** Those that are carried. The others stay behind. */
  marks?: readonly Mark<unknown>[];
  /** Credentials that may have been shown in a conversation. An export blanks them. */
  secrets?(actor: Actor): Iterable<string | RegExp>;
  /** Called in the transaction that completes an import, to put its work on the agenda. It may refuse. */
  resume?(actor: Actor): void;
  /** What has to be undone outside a deleted account. It runs after the erasure, until it succeeds. */
  farewell?(actor: Actor): Errand | undefined;
}

type RowOf<Table extends SQLiteTable> = Table["$inferSelect"];

export function carried<Table extends SQLiteTable>(
  table: Table,
  terms: Omit<TableRule<RowOf<Table>>, "table" | "fate"> = {},
): TableRule {
  return { ...terms, table, fate: "carried" };
}

export function shown<Table extends SQLiteTable>(
  table: Table,
  without: readonly (keyof RowOf<Table> & string)[] = [],
): TableRule {
  return { table, fate: "shown", without };
}

export function derived(table: SQLiteTable): TableRule {
  return { table, fate: "derived" };
}

export function withheld(table: SQLiteTable): TableRule {
  return { table, fate: "withheld" };
}

export function rulesOf({ holdings }: Actor, ...fates: Fate[]): TableRule[] {
  return holdings.flatMap(({ tables }) => tables).filter(({ fate }) => fates.includes(fate));
}

export function carriedMarks({ holdings }: Actor): Mark<unknown>[] {
  return holdings.flatMap(({ marks = [] }) => marks);
}

/** Empties some tables, and every keyword index. It goes by the schema, so that no plugin's is overlooked. */
export function emptyTables(db: Database, which: (name: string) => boolean): void {
  const { sql } = db.$client;
  for (const { name, type } of sql.exec<{ name: string; type: string }>("PRAGMA table_list").toArray()) {
    if (/^(_|sqlite_)/.test(name)) continue;
    if (type === "table" && which(name)) sql.exec(`DELETE FROM "${name}"`);
    if (type === "virtual") sql.exec(`INSERT INTO "${name}" ("${name}") VALUES ('delete-all')`);
  }
}
