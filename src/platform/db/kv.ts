import { eq, sql } from "drizzle-orm";
import { Cache } from "./cache.ts";
import { type Database, eqParam, param, prepared } from "./database.ts";
import { kvTable } from "./tables.ts";

export interface Kv<Value> {
  readonly name: string;
  /** Cached until the value changes. Callers share it, and must not change it. */
  read(db: Database): Value | undefined;
  write(db: Database, value: Value): void;
  clear(db: Database): void;
}

const select = prepared((db) => db.select().from(kvTable).where(eqParam(kvTable.name, "name")));

const upsert = prepared((db) =>
  db
    .insert(kvTable)
    .values({ name: param("name"), value: sql.placeholder("value") })
    .onConflictDoUpdate({ target: kvTable.name, set: { value: sql`excluded.value` } }),
);

const cache = new Cache();

/** A single stored value with a name. Forgetting does not search these, so none may hold anyone's words. */
export function kv<Value>(name: string): Kv<Value> {
  return {
    name,
    read: (db) => cache.get(db, name, () => select(db).get({ name })?.value as Value | undefined),
    write(db, value) {
      upsert(db).run({ name, value });
      cache.clear(db, name);
    },
    clear(db) {
      db.delete(kvTable).where(eq(kvTable.name, name)).run();
      cache.clear(db, name);
    },
  };
}
