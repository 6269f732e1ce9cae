// The crypto library can keep its keys only in IndexedDB. This is the part of IndexedDB that it calls, over the
// Actor's SQLite: it reads only the rows it asks for, and what it commits is stored before any request leaves.
import type { Actor } from "../../actor/index.ts";
import { type Indexes, KeyStore, type Range, type Term } from "./key-store.ts";

interface Schema {
  version: number;
  stores: Record<string, Indexes>;
}

type Query = Term | Range | undefined;
type Listener = ((event: object) => void) | null;

/** The globals that give one device its databases. */
export function createIndexedDb(actor: Actor, device: string): object {
  const schemas = new KeyStore(actor, device, "schemas");
  const open = (name: string, version?: number): OpenRequest => {
    const schema = (schemas.get(name) as Schema | undefined) ?? { version: 0, stores: {} };
    const database = new Database(
      actor,
      schema,
      (store) => new KeyStore(actor, device, `${name}/${store}`, schema.stores[store]),
    );
    return new OpenRequest(database, version ?? Math.max(schema.version, 1), () => schemas.put(name, schema));
  };
  return {
    indexedDB: { open },
    IDBRequest: Request,
    IDBOpenDBRequest: OpenRequest,
    IDBDatabase: Database,
    IDBCursor: Cursor,
    IDBCursorWithValue: Cursor,
    IDBKeyRange: {
      bound: (lower: Term, upper: Term, lowerOpen: boolean, upperOpen: boolean): Range => ({
        lower,
        upper,
        lowerOpen,
        upperOpen,
      }),
      lowerBound: (lower: Term, lowerOpen: boolean): Range => ({ lower, lowerOpen }),
      upperBound: (upper: Term, upperOpen: boolean): Range => ({ upper, upperOpen }),
    },
  };
}

class Request {
  readyState = "pending";
  result: unknown;
  error = null;
  onsuccess: Listener = null;

  /** The caller sets its listener after it has the request, so the answer waits for that. */
  succeed(result: unknown): this {
    this.readyState = "pending";
    queueMicrotask(() => {
      this.readyState = "done";
      this.result = result;
      this.onsuccess?.({ target: this });
    });
    return this;
  }
}

class OpenRequest extends Request {
  transaction: Transaction | null = null;
  onupgradeneeded: Listener = null;

  constructor(database: Database, version: number, saveSchema: () => void) {
    super();
    queueMicrotask(() => {
      const oldVersion = database.version;
      if (version > oldVersion) {
        this.result = database;
        this.transaction = database.transaction();
        database.schema.version = version;
        this.onupgradeneeded?.({ target: this, oldVersion, newVersion: version });
        this.transaction.write(saveSchema);
        this.transaction.flush();
      }
      this.succeed(database);
    });
  }
}

class Database {
  readonly #actor: Actor;
  readonly schema: Schema;
  readonly keyStore: (name: string) => KeyStore;

  constructor(actor: Actor, schema: Schema, keyStore: (name: string) => KeyStore) {
    this.#actor = actor;
    this.schema = schema;
    this.keyStore = keyStore;
  }

  get version(): number {
    return this.schema.version;
  }

  get objectStoreNames(): object {
    const names = Object.keys(this.schema.stores).sort();
    return { length: names.length, item: (n: number) => names[n] };
  }

  createObjectStore(name: string): ObjectStore {
    this.schema.stores[name] = {};
    return this.transaction().objectStore(name);
  }

  deleteObjectStore(name: string): void {
    const store = this.keyStore(name);
    for (const key of store.keys({})) store.delete(key);
    delete this.schema.stores[name];
  }

  transaction(): Transaction {
    return new Transaction(this.#actor, this);
  }

  close(): void {}
}

/** Holds its writes back until a commit or a read. It takes no locks, since a device does one thing at a time. */
class Transaction {
  readonly #actor: Actor;
  readonly db: Database;
  #writes: (() => void)[] = [];
  oncomplete: Listener = null;
  onabort: Listener = null;

  constructor(actor: Actor, db: Database) {
    this.#actor = actor;
    this.db = db;
  }

  objectStore(name: string): ObjectStore {
    if (!this.db.schema.stores[name]) throw new DOMException(`No store is named ${name}.`, "NotFoundError");
    return new ObjectStore(this, name);
  }

  write(change: () => void): Request {
    this.#writes.push(change);
    return new Request().succeed(undefined);
  }

  flush(): void {
    const writes = this.#writes.splice(0);
    if (writes.length === 0) return;
    this.#actor.db.transaction(() => {
      for (const write of writes) write();
    });
  }

  commit(): void {
    this.flush();
    queueMicrotask(() => this.oncomplete?.({ target: this }));
  }

  abort(): void {
    this.#writes = [];
    queueMicrotask(() => this.onabort?.({ target: this }));
  }
}

/** Reads a store by its keys, or by one of its indexes. */
class Source {
  readonly transaction: Transaction;
  protected readonly store: KeyStore;
  readonly #index: string | undefined;

  constructor(transaction: Transaction, store: KeyStore, index?: string) {
    this.transaction = transaction;
    this.store = store;
    this.#index = index;
  }

  get(query: Query): Request {
    this.transaction.flush();
    const [key] = typeof query === "string" && this.#index === undefined ? [query] : this.keys(query, 1);
    return new Request().succeed(key === undefined ? undefined : this.store.get(key));
  }

  getAll(query?: Query, limit?: number): Request {
    return new Request().succeed(this.keys(query, limit).map((key) => this.store.get(key)));
  }

  getAllKeys(query?: Query, limit?: number): Request {
    return new Request().succeed(this.keys(query, limit));
  }

  count(query?: Query): Request {
    return new Request().succeed(this.keys(query).length);
  }

  openCursor(query?: Query): Request {
    return new Cursor(this.transaction, this.store, this.keys(query)).continue();
  }

  protected keys(query: Query, limit?: number): string[] {
    this.transaction.flush();
    const exact = typeof query !== "object" || Array.isArray(query);
    return this.store.keys(
      exact ? { lower: query, upper: query } : (query ?? {}),
      this.#index,
      limit || undefined,
    );
  }
}

class ObjectStore extends Source {
  readonly name: string;

  constructor(transaction: Transaction, name: string) {
    super(transaction, transaction.db.keyStore(name));
    this.name = name;
  }

  put(value: unknown, key: string): Request {
    return this.transaction.write(() => this.store.put(key, value));
  }

  add(value: unknown, key: string): Request {
    return this.put(value, key);
  }

  delete(query: Query): Request {
    return this.transaction.write(() => {
      for (const key of this.keys(query)) this.store.delete(key);
    });
  }

  clear(): Request {
    return this.delete(undefined);
  }

  index(name: string): Source {
    return new Source(this.transaction, this.store, name);
  }

  createIndex(name: string, fields: string | string[]): Source {
    Object.assign(this.transaction.db.schema.stores[this.name] ?? {}, { [name]: fields });
    for (const key of this.store.keys({})) this.store.put(key, this.store.get(key));
    return this.index(name);
  }
}

class Cursor {
  readonly request = new Request();
  readonly #transaction: Transaction;
  readonly #store: KeyStore;
  readonly #ahead: string[];
  key: string | undefined;
  value: unknown;

  constructor(transaction: Transaction, store: KeyStore, keys: string[]) {
    this.#transaction = transaction;
    this.#store = store;
    this.#ahead = keys;
  }

  continue(): Request {
    this.key = this.#ahead.shift();
    this.value = this.key === undefined ? undefined : this.#store.get(this.key);
    return this.request.succeed(this.key === undefined ? null : this);
  }

  update(value: unknown): Request {
    const { key = "" } = this;
    return this.#transaction.write(() => this.#store.put(key, value));
  }

  delete(): Request {
    const { key = "" } = this;
    return this.#transaction.write(() => this.#store.delete(key));
  }
}
