// What becomes of a module's data when an account is exported, erased from, merged into another or deleted.
import type { SQL } from "drizzle-orm";
import type { SQLiteColumn, SQLiteTable } from "drizzle-orm/sqlite-core";
import type { Kv } from "../../platform/db/kv.ts";
import type { Actor } from "./actor.ts";
import type { Eraser } from "./eraser.ts";
import type { Linker, Merger } from "./merger.ts";
import type { Undoable } from "./undoable.ts";

/**
 * - `portable`: exported and imported. An account that has rows in it is not empty.
 * - `exportOnly`: exported for the user to read, but it belongs to this account or deployment.
 * - `derived`: left out, and made again from what is imported.
 * - `excluded`: left out, as credentials and work in progress are.
 */
export type ExportRule = "portable" | "exportOnly" | "derived" | "excluded";

/** A value in a row that readers look up in another table, and expect to find. Null refers to nothing. */
export interface Reference {
  from: SQLiteColumn | SQL;
  to: SQLiteColumn;
  /** The rows for which that holds. By default all. */
  where?: SQL;
}

/** Every table has one, and a test checks that. */
export interface TablePolicy<Row = Record<string, unknown>> {
  table: SQLiteTable;
  export: ExportRule;
  /** What finds forgotten words in it. `no-text` says that it holds nobody's. Several tables can share an eraser. */
  erase: Eraser | "no-text";
  /** What takes its rows along when an account is linked to another. Without one they are erased. */
  merge?: Merger;
  /** Columns that an export leaves out. */
  without?: readonly (keyof Row & string)[];
  /** Even an empty account can have its few rows, and the imported ones overwrite them. */
  overwrites?: boolean;
  /** A hash commits to its text, so no secret can be blanked in it. */
  verbatim?: boolean;
  /** Makes an imported row fit for its new account, or refuses it. Anyone can write an export, so check what limits rest on. */
  adapt?(row: Row, actor: Actor): Row;
  /** An import is refused if one of these leads nowhere. */
  references?: readonly Reference[];
}

/** A call to one of the Actor's RPCs, to be made later with this input. */
export interface DeferredCall {
  name: string;
  input: unknown;
}

export interface DataPolicy {
  tables?: readonly TablePolicy[];
  /** The named values that are exported and imported. The others stay behind. */
  kv?: readonly Kv<unknown>[];
  /** For what the plugin keeps outside tables of its own. */
  erasers?: readonly Eraser[];
  /** The kinds of thing that its tools change through `trackChange`. */
  undo?: readonly Undoable[];
  /** Workspace files that it gives to the model as instructions. A folder ends in a slash. */
  instructionFiles?: readonly string[];
  /** For a channel whose people can link to a web account. */
  linker?: Linker;
  /** Credentials that may have been shown in a conversation. An export blanks them. */
  secrets?(actor: Actor): Iterable<string | RegExp>;
  /** Called in the transaction that completes an import, to put its work on the agenda. It may refuse. */
  onImport?(actor: Actor): void;
  /** What has to be undone outside a deleted account. It runs after the erasure, until it succeeds. */
  onDelete?(actor: Actor): DeferredCall | undefined;
}

type PolicyMaker = <Table extends SQLiteTable>(
  table: Table,
  rules: Omit<TablePolicy<Table["$inferSelect"]>, "table" | "export">,
) => TablePolicy;

export const portable: PolicyMaker = (table, rules) => ({ ...rules, table, export: "portable" });
export const exportOnly: PolicyMaker = (table, rules) => ({ ...rules, table, export: "exportOnly" });
export const derived: PolicyMaker = (table, rules) => ({ ...rules, table, export: "derived" });
export const excluded: PolicyMaker = (table, rules) => ({ ...rules, table, export: "excluded" });

export function listTables({ data }: Actor, ...rules: ExportRule[]): TablePolicy[] {
  return data.flatMap(({ tables = [] }) => tables).filter((policy) => rules.includes(policy.export));
}

export function listPortableKvs({ data }: Actor): Kv<unknown>[] {
  return data.flatMap(({ kv = [] }) => kv);
}
