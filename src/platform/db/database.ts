import { type SQL, sql } from "drizzle-orm";
import { type DrizzleSqliteDODatabase, drizzle } from "drizzle-orm/durable-sqlite";
import { migrate } from "drizzle-orm/durable-sqlite/migrator";
import { WriteTracker } from "./writes.ts";

export type Database = DrizzleSqliteDODatabase & { $client: DurableObjectStorage; writes: WriteTracker };

/** Opens an object's SQLite. The object receives no event until the migrations have run. */
/** `onOpen` runs once the tables are up to date, before the object takes any request or alarm. */
export function openDatabase(
  state: DurableObjectState,
  migrations: Parameters<typeof migrate>[1],
  onOpen?: () => void,
): Database {
  const db = Object.assign(drizzle(state.storage), { writes: new WriteTracker(state.storage.sql) });
  void state.blockConcurrencyWhile(async () => {
    await migrate(db, migrations);
    onOpen?.();
  });
  return db;
}

/** Leaves an object with empty tables and what `keep` writes. It then ends, or work in progress would write again. */
export function wipeDatabase(
  state: DurableObjectState,
  migrations: Parameters<typeof migrate>[1],
  keep: () => void,
): Promise<void> {
  return state.blockConcurrencyWhile(async () => {
    await state.storage.deleteAlarm();
    await state.storage.deleteAll();
    await migrate(drizzle(state.storage), migrations);
    keep();
    await state.storage.sync();
    state.abort("The object's storage was erased.");
  });
}

/** Queries are built on this. It has no storage, so what users share of a query can reach nobody's rows. */
const BUILDER: DrizzleSqliteDODatabase = drizzle(undefined as never);

interface Built {
  getQuery(): { sql: string };
}

/** Builds a query once for all databases. Building costs ten times what running does, so a turn's queries use this. */
export function prepared<Query extends Built>(build: (db: typeof BUILDER) => Query): (db: Database) => Query {
  let shared: Query | undefined;
  return perDatabase((db) => {
    shared ??= compiledOnce(build(BUILDER));
    return Object.create(shared, { client: { value: db.$client } }) as Query;
  });
}

/** SQLite compiles a statement again whenever a bare `LIMIT ?` is bound, to plan for its value. */
function compiledOnce<Query extends Built>(query: Query): Query {
  const statement = query.getQuery();
  statement.sql = statement.sql.replace(/\blimit \?/gi, "limit +?");
  return query;
}

export function perDatabase<Value>(make: (db: Database) => Value): (db: Database) => Value {
  const values = new WeakMap<Database, Value>();
  return (db) => values.getOrInsertComputed(db, make);
}

type Values = Record<string, unknown>;

interface Reading<Row> {
  all(values?: Values): Row[];
  get(values?: Values): Row | undefined;
}

/** For each steady query. Past this its results are let go, since many users share an isolate's memory. */
const KEPT_CHARACTERS = 50_000;

/**
 * A prepared query whose rows stay in memory until a table that it names is written. It is for what most turns read
 * and few change. Callers share the rows, and must not alter them.
 */
export function cachedQuery<Row>(
  build: (db: typeof BUILDER) => Pick<Reading<Row>, "all"> & Built,
): (db: Database) => Reading<Row> {
  const queryOf = prepared(build);
  return perDatabase((db) => {
    const query = queryOf(db);
    const tables = Array.from(
      query.getQuery().sql.matchAll(/\b(?:from|join) "?(\w+)/gi),
      ([, name = ""]) => name,
    );
    const results = new Map<string, Row[]>();
    let kept = 0;
    db.writes.guard(results, tables);
    const read = (values: Values = {}): Row[] => {
      const key = JSON.stringify(values);
      const known = results.get(key);
      if (known) return known;
      const rows = query.all(values);
      const size = key.length + JSON.stringify(rows).length;
      if (size > KEPT_CHARACTERS || !db.writes.areSettled(tables)) return rows;
      if (kept + size > KEPT_CHARACTERS) results.clear();
      kept = (results.size > 0 ? kept : 0) + size;
      results.set(key, rows);
      return rows;
    };
    return { all: (values) => [...read(values)], get: (values) => read(values)[0] };
  });
}

/** A value that a prepared query is given, by this name, when it runs. */
export function param(name: string): SQL {
  return sql`${sql.placeholder(name)}`;
}

const PAGE = 200;

/** Goes through a table of any size in little memory. `read` returns the rows after `last`, in order. */
export function* paged<Row>(read: (last: Row | undefined, limit: number) => Row[]): Generator<Row> {
  for (let page = read(undefined, PAGE); page.length > 0; page = read(page.at(-1), PAGE)) yield* page;
}

/** A list for `IN`, of any length: a statement may have only 100 parameters. */
export function sqlList(values: Iterable<string | number>): SQL {
  return sql`(SELECT value FROM json_each(${JSON.stringify([...values])}))`;
}

/** The same in a prepared query, which is given the list as JSON. */
export function listParam(name: string): SQL {
  return sql`(SELECT value FROM json_each(${param(name)}))`;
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
