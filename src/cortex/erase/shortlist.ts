// Looking for a phrase means reading every row. That is done first and in slices, since other users share the thread,
// so that the transaction which erases reads only the rows that were found and those written since.
import { type SQL, sql } from "drizzle-orm";
import type { SQLiteColumn, SQLiteTable } from "drizzle-orm/sqlite-core";
import { type Database, paged } from "../../platform/db/database.ts";

/** A table that grows with an account's history, and the words in one of its rows. */
export interface TextSource<Table extends SQLiteTable = SQLiteTable> {
  table: Table;
  /** Its primary key, if it has no rowids. New rows then lie anywhere, and its reader must look for those itself. */
  key?: readonly SQLiteColumn[];
  texts(db: Database, row: Table["$inferSelect"]): string[];
}

/** For each source, the rows that may hold a phrase, and the last that was read. A key is a JSON list. */
export type Shortlist = ReadonlyMap<TextSource, Found>;

interface Found {
  keys: string[];
  through?: string;
}

/** Pages are small, since a row can be large. */
const PAGE_ROWS = 50;
/** A slice ends after this many characters, which takes a millisecond or two. Each row adds `perRow` to the count. */
const SLICE = { characters: 100_000, perRow: 500 };

export async function makeShortlist(
  db: Database,
  sources: readonly TextSource[],
  mayMatch: (text: string) => boolean,
): Promise<Shortlist> {
  const shortlist = new Map<TextSource, Found>();
  let read = 0;
  for (const source of sources) {
    const found: Found = { keys: [] };
    for (const { key, row } of rowsAfter(db, source)) {
      const texts = source.texts(db, row);
      if (texts.some(mayMatch)) found.keys.push(key);
      found.through = key;
      read += texts.reduce((sum, { length }) => sum + length, SLICE.perRow);
      if (read < SLICE.characters) continue;
      read = 0;
      await scheduler.wait(1);
    }
    shortlist.set(source, found);
  }
  return shortlist;
}

export function* shortlistedRows<Table extends SQLiteTable>(
  db: Database,
  shortlist: Shortlist,
  source: TextSource<Table>,
): Generator<Table["$inferSelect"]> {
  const { keys = [], through } = shortlist.get(source) ?? {};
  for (const key of keys) for (const { row } of readPage(db, source, compare(source, "=", key))) yield row;
  for (const { row } of rowsAfter(db, source, through)) yield row;
}

interface Keyed {
  key: string;
  row: SQLiteTable["$inferSelect"];
}

function rowsAfter(db: Database, source: TextSource, start?: string): Generator<Keyed> {
  return paged<Keyed>((last) => {
    const after = last?.key ?? start;
    return readPage(db, source, after ? compare(source, ">", after) : undefined);
  });
}

function readPage(db: Database, source: TextSource, where: SQL | undefined): Keyed[] {
  return db
    .select({ key: sql<string>`json_array(${keyColumns(source)})`, row: source.table })
    .from(source.table)
    .where(where)
    .orderBy(keyColumns(source))
    .limit(PAGE_ROWS)
    .all();
}

function compare(source: TextSource, operator: "=" | ">", key: string): SQL {
  return sql`(${keyColumns(source)}) ${sql.raw(operator)} ${JSON.parse(key) as unknown[]}`;
}

function keyColumns({ key }: TextSource): SQL {
  return key ? sql.join([...key], sql`, `) : sql`rowid`;
}
