import { and, eq, gt, gte, lt, lte, type SQL } from "drizzle-orm";
import type { SQLiteColumn } from "drizzle-orm/sqlite-core";
import { type Actor, seal, unseal } from "../../actor/index.ts";
import { param, params, prepared } from "../../platform/index.ts";
import { lookups, records } from "./tables.ts";

export type Term = string | number | (string | number)[];

export interface Range {
  lower?: Term;
  upper?: Term;
  lowerOpen?: boolean;
  upperOpen?: boolean;
}

/** For each index of a store, the field or fields of a value that it is ordered by. */
export type Indexes = Record<string, string | string[]>;

const ROW = params("device", "store", "key");
const THE_ROW = and(eq(records.device, ROW.device), eq(records.store, ROW.store), eq(records.key, ROW.key));

const select = prepared((db) => db.select({ sealed: records.sealed }).from(records).where(THE_ROW));
const upsert = prepared((db) =>
  db
    .insert(records)
    .values({ ...ROW, sealed: param("sealed") })
    .onConflictDoUpdate({
      target: [records.device, records.store, records.key],
      set: { sealed: param("sealed") },
    }),
);

/** One named collection of a device's records, in order of their keys. Each value is sealed with the owner's key. */
export class KeyStore {
  readonly #actor: Actor;
  readonly #place: { device: string; store: string };
  readonly #indexes: Indexes;

  constructor(actor: Actor, device: string, store: string, indexes: Indexes = {}) {
    this.#actor = actor;
    this.#place = { device, store };
    this.#indexes = indexes;
  }

  get(key: string): unknown {
    const row = select(this.#actor.db).get({ ...this.#place, key });
    return row && JSON.parse(unseal(this.#actor, this.#purpose(key), row.sealed));
  }

  /** The keys in a range, which is one of an index's terms if an index is named. */
  keys(range: Range, index?: string, limit = -1): string[] {
    const { db } = this.#actor;
    const query =
      index === undefined
        ? db
            .select({ key: records.key })
            .from(records)
            .where(and(this.#own(records), within(records.key, range)))
            .orderBy(records.key)
        : db
            .select({ key: lookups.key })
            .from(lookups)
            .where(and(this.#own(lookups), eq(lookups.name, index), within(lookups.term, range)))
            .orderBy(lookups.term, lookups.key);
    return query
      .limit(limit)
      .all()
      .map(({ key }) => key);
  }

  put(key: string, value: unknown): void {
    const { db } = this.#actor;
    this.#unlist(key);
    for (const entry of this.#entries(value))
      db.insert(lookups)
        .values({ ...this.#place, ...entry, key })
        .run();
    const sealed = seal(this.#actor, this.#purpose(key), JSON.stringify(value));
    upsert(db).run({ ...this.#place, key, sealed });
  }

  delete(key: string): void {
    this.#unlist(key);
    this.#actor.db
      .delete(records)
      .where(and(this.#own(records), eq(records.key, key)))
      .run();
  }

  #unlist(key: string): void {
    if (Object.keys(this.#indexes).length === 0) return;
    for (const { name, term } of this.#entries(this.get(key))) {
      const entry = and(eq(lookups.name, name), eq(lookups.term, term), eq(lookups.key, key));
      this.#actor.db
        .delete(lookups)
        .where(and(this.#own(lookups), entry))
        .run();
    }
  }

  /** A value that lacks an index's field is not in that index. */
  #entries(value: unknown): { name: string; term: string }[] {
    return Object.entries(this.#indexes).flatMap(([name, fields]) => {
      const parts = [fields].flat().map((field): unknown => Object(value)[field]);
      const indexable = parts.every((part) => typeof part === "string" || typeof part === "number");
      return indexable ? { name, term: sortable(parts) } : [];
    });
  }

  #own(table: typeof records | typeof lookups): SQL | undefined {
    return and(eq(table.device, this.#place.device), eq(table.store, this.#place.store));
  }

  #purpose(key: string): string {
    return `matrix ${this.#place.device} ${this.#place.store} ${key}`;
  }
}

export function eraseKeys({ db }: Actor, device: string): void {
  for (const table of [records, lookups]) db.delete(table).where(eq(table.device, device)).run();
}

function within(column: SQLiteColumn, { lower, upper, lowerOpen, upperOpen }: Range): SQL | undefined {
  return and(
    lower === undefined ? undefined : (lowerOpen ? gt : gte)(column, sortable(lower)),
    upper === undefined ? undefined : (upperOpen ? lt : lte)(column, sortable(upper)),
  );
}

/** Text that sorts as the term does. The library's numbers are small and whole. */
function sortable(term: Term): string {
  return [term]
    .flat()
    .map((part) => (typeof part === "number" ? String(part).padStart(10, "0") : part))
    .join("\u0001");
}
