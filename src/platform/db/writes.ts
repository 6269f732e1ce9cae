const WRITE =
  /^\s*(?:(insert(?: or ignore)?) into|(?:insert or \w+|replace) into|update(?: or \w+)?|delete from)\s+["`]?(\w+)/i;

/** Watches which of an object's tables are written, so that what was read from the others can be kept. */
export class WriteTracker {
  readonly #dependants = new Map<string, Set<Map<string, unknown>>>();
  readonly #rewrites = new Map<string, number>();
  /** Written in this tick. Transactions are synchronous, so by the next one that has been committed or rolled back. */
  readonly #unsettled = new Set<string>();
  readonly #listeners: ((table: string) => void)[] = [];

  constructor(sql: SqlStorage) {
    const exec = sql.exec.bind(sql);
    sql.exec = (statement, ...values) => {
      const [, inserts, table] = WRITE.exec(statement) ?? [];
      if (table) this.#note(table, inserts !== undefined);
      return exec(statement, ...values);
    };
  }

  /** Empties a cache whenever one of these tables is written. */
  guard(cache: Map<string, unknown>, tables: readonly string[]): void {
    for (const table of tables) this.#dependants.getOrInsert(table, new Set()).add(cache);
  }

  listen(listener: (table: string) => void): void {
    this.#listeners.push(listener);
  }

  areSettled(tables: readonly string[]): boolean {
    return !tables.some((table) => this.#unsettled.has(table));
  }

  /** How often rows of a table have been changed or deleted, as opposed to added. */
  countRewrites(table: string): number {
    return this.#rewrites.get(table) ?? 0;
  }

  #note(table: string, adds: boolean): void {
    if (!adds) this.#rewrites.set(table, this.countRewrites(table) + 1);
    for (const cache of this.#dependants.get(table) ?? []) cache.clear();
    if (this.#unsettled.size === 0) queueMicrotask(() => this.#unsettled.clear());
    this.#unsettled.add(table);
    for (const listener of this.#listeners) listener(table);
  }
}
