import { blob, index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Scope } from "../scope.ts";
import type { SearchKind } from "./match.ts";

/** Each item's embedding, at a byte for each dimension. */
export const vectors = sqliteTable("vectors", {
  /** Twice a message's `seq`, or one more than twice a head's `key`. */
  id: integer().primaryKey(),
  /** Where its sign bits are. */
  block: integer().notNull(),
  bytes: blob({ mode: "buffer" }).notNull(),
});

/** The sign bits of many vectors in one row. A block holds one scope, so a search never reads outside its view. */
export const signBlocks = sqliteTable(
  "sign_blocks",
  {
    id: integer().primaryKey(),
    scope: text().$type<Scope>().notNull(),
    kind: text().$type<SearchKind>().notNull(),
    entries: blob({ mode: "buffer" }).notNull(),
  },
  (table) => [index("sign_blocks_by_scope").on(table.scope, table.kind)],
);
