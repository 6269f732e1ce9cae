// Keeps in memory what most turns read and few change. docs/contributing/benchmarks.md has what each cache saves.
import { type Database, prepared } from "./database.ts";

const caches: Cache[] = [];

/**
 * Values by key, for each database. The module that writes the tables behind them calls `clear` with every write.
 * Callers share the values, and must not change them.
 */
export class Cache {
  readonly #values = new WeakMap<Database, Map<unknown, unknown>>();
  /** The databases whose last write may still be rolled back. Nothing that is read from them is kept. */
  readonly #uncommitted = new WeakSet<Database>();

  constructor() {
    caches.push(this);
  }

  get<Value>(db: Database, key: unknown, load: () => Value): Value {
    const values = this.#values.getOrInsertComputed(db, () => new Map());
    if (values.has(key)) return values.get(key) as Value;
    const value = load();
    if (!this.#uncommitted.has(db)) values.set(key, value);
    return value;
  }

  /** Drops one key, or all. */
  clear(db: Database, key?: unknown): void {
    if (key === undefined) this.#values.delete(db);
    else this.#values.get(db)?.delete(key);
    if (this.#uncommitted.has(db)) return;
    this.#uncommitted.add(db);
    // Transactions are synchronous, so by the next microtask this one has ended.
    queueMicrotask(() => this.#uncommitted.delete(db));
  }
}

/** Call it with a write in raw SQL that goes around the table's own module, as an import does. */
export function noteRawWrite(db: Database, table: string): void {
  for (const cache of caches) cache.clear(db);
  db.onWrite(table);
}

/** Empties some tables, and every keyword index. It reads the schema, so that no plugin's table is missed. */
export function emptyTables(db: Database, which: (name: string) => boolean): void {
  const { sql } = db.$client;
  for (const { name, type } of sql.exec<{ name: string; type: string }>("PRAGMA table_list").toArray()) {
    if (/^(_|sqlite_)/.test(name)) continue;
    if (type === "virtual") sql.exec(`INSERT INTO "${name}" ("${name}") VALUES ('delete-all')`);
    if (type !== "table" || !which(name)) continue;
    sql.exec(`DELETE FROM "${name}"`);
    noteRawWrite(db, name);
  }
}

type Values = Record<string, unknown>;

/** For each cached query. Past this its results are dropped, since many users share an isolate's memory. */
const MAX_CACHED_CHARACTERS = 50_000;

/** A prepared query whose rows stay in `cache`, for each set of parameters. */
export function cachedQuery<Row>(
  cache: Cache,
  build: (db: Database) => { prepare(): { all(values?: Values): Row[] } },
): (db: Database) => { all(values?: Values): Row[]; get(values?: Values): Row | undefined } {
  const query = prepared(build);
  const read = (db: Database, values: Values = {}): Row[] => {
    const kept = cache.get(db, query, () => ({ results: new Map<string, Row[]>(), size: 0 }));
    const key = JSON.stringify(values);
    const cached = kept.results.get(key);
    if (cached) return cached;
    const rows = query(db).all(values);
    const size = key.length + JSON.stringify(rows).length;
    if (size > MAX_CACHED_CHARACTERS) return rows;
    if (kept.size + size > MAX_CACHED_CHARACTERS) kept.results.clear();
    kept.size = (kept.results.size > 0 ? kept.size : 0) + size;
    kept.results.set(key, rows);
    return rows;
  };
  return (db) => ({ all: (values) => [...read(db, values)], get: (values) => read(db, values)[0] });
}
