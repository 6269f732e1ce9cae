import { eq, getTableName, sql } from "drizzle-orm";
import { type Database, param, perDatabase, prepared } from "./database.ts";
import { kvTable } from "./tables.ts";

export interface Kv<Value> {
  readonly name: string;
  /** It makes no query until the mark changes. Callers share the value, and must not alter it. */
  read(db: Database): Value | undefined;
  write(db: Database, value: Value): void;
  clear(db: Database): void;
}

const TABLES = [getTableName(kvTable)];

const select = prepared((db) =>
  db
    .select()
    .from(kvTable)
    .where(eq(kvTable.name, param("name")))
    .prepare(),
);

const upsert = prepared((db) =>
  db
    .insert(kvTable)
    .values({ name: param("name"), value: sql.placeholder("value") })
    .onConflictDoUpdate({ target: kvTable.name, set: { value: sql`excluded.value` } })
    .prepare(),
);

const known = perDatabase((db) => {
  const values = new Map<string, unknown>();
  db.writes.guard(values, TABLES);
  return values;
});

/** A named value of which an account has one. Forgetting does not look here, so it must hold no one's words. */
export function kv<Value>(name: string): Kv<Value> {
  return {
    name,
    read: (db) => read(db, name) as Value | undefined,
    write: (db, value) => changeOnly(db, name, () => upsert(db).run({ name, value })),
    clear: (db) => changeOnly(db, name, () => db.delete(kvTable).where(eq(kvTable.name, name)).run()),
  };
}

function read(db: Database, name: string): unknown {
  if (known(db).has(name)) return known(db).get(name);
  const value = select(db).get({ name })?.value;
  if (db.writes.areSettled(TABLES)) known(db).set(name, value);
  return value;
}

/** Any write to the table empties what is known. Every turn writes a mark, so the others are put back. */
function changeOnly(db: Database, name: string, change: () => void): void {
  const others = [...known(db)].filter(([other]) => other !== name);
  change();
  for (const [other, value] of others) known(db).set(other, value);
}
