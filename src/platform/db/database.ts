import { eq, getTableName, type SQL, sql } from "drizzle-orm";
import { DrizzleSqliteDODatabase, SQLiteDOSession } from "drizzle-orm/durable-sqlite";
import { migrate } from "drizzle-orm/durable-sqlite/migrator";
import {
  getTableConfig,
  type SQLiteColumn,
  SQLiteSyncDialect,
  type SQLiteTable,
} from "drizzle-orm/sqlite-core";

/** Drizzle over an object's SQLite, which also reports the tables that are written. */
export class Database extends DrizzleSqliteDODatabase {
  readonly $client: DurableObjectStorage;
  /** Gets the table's name with each insert, update and delete. It must make no query. */
  onWrite: (table: string) => void = () => {};

  constructor(storage: DurableObjectStorage) {
    // Not shared: a dialect caches columns by table name, and two kinds of object both have a `usage` table.
    const dialect = new SQLiteSyncDialect();
    super("sync", dialect, new SQLiteDOSession(storage, dialect, undefined), undefined);
    this.$client = storage;
  }

  override insert<Table extends SQLiteTable>(table: Table) {
    this.onWrite(getTableName(table));
    return super.insert(table);
  }

  override update<Table extends SQLiteTable>(table: Table) {
    this.onWrite(getTableName(table));
    return super.update(table);
  }

  override delete<Table extends SQLiteTable>(table: Table) {
    this.onWrite(getTableName(table));
    return super.delete(table);
  }
}

/** Opens an object's SQLite. The object receives no request or alarm until the migrations and `onOpen` have run. */
export function openDatabase(
  state: DurableObjectState,
  migrations: Parameters<typeof migrate>[1],
  onOpen?: () => void,
): Database {
  const db = new Database(state.storage);
  void state.blockConcurrencyWhile(async () => {
    await migrate(db, migrations);
    onOpen?.();
  });
  return db;
}

/** Erases all storage, recreates the tables and runs `keep`. Then it ends the object, so running work cannot write. */
export function wipeDatabase(
  state: DurableObjectState,
  migrations: Parameters<typeof migrate>[1],
  keep: () => void,
): Promise<void> {
  return state.blockConcurrencyWhile(async () => {
    await state.storage.deleteAlarm();
    await state.storage.deleteAll();
    await migrate(new Database(state.storage), migrations);
    keep();
    await state.storage.sync();
    state.abort("The object's storage was erased.");
  });
}

/**
 * For the queries of a turn, since building one costs more than running it. Each is built once for all databases, and
 * each database runs it through a copy that points at its own storage. Run the query as soon as you get it.
 */
export function prepared<Query extends object>(
  build: (db: Database) => { prepare(): Query },
): (db: Database) => Query {
  const copies = new WeakMap<Database, Query>();
  let shared: Query | undefined;
  let writtenTable: string | undefined;
  return (db) => {
    if (!shared) {
      // It has no storage, so the part that users share can reach nobody's rows.
      const builder = new Database(undefined as never);
      builder.onWrite = (table) => {
        writtenTable = table;
      };
      shared = build(builder).prepare();
    }
    if (writtenTable) db.onWrite(writtenTable);
    return copies.getOrInsertComputed(db, () =>
      Object.create(shared as Query, { client: { value: db.$client } }),
    );
  };
}

/** A named parameter of a prepared query. */
export function param(name: string): SQL {
  return sql`${sql.placeholder(name)}`;
}

/** Several, each under its own name: the values of a prepared insert or update. */
export function params<Name extends string>(...names: Name[]): Record<Name, SQL> {
  return Object.fromEntries(names.map((name) => [name, param(name)])) as Record<Name, SQL>;
}

/** The condition that a column equals a named parameter. */
export function eqParam(column: SQLiteColumn, name: string): SQL {
  return eq(column, param(name));
}

/** Inserts a row. If its primary key is taken, sets the given columns of the row that has it. */
export function upsertRow<Table extends SQLiteTable>(
  db: Database,
  table: Table,
  row: Table["$inferInsert"],
): void {
  const { columns, primaryKeys } = getTableConfig(table);
  const target = primaryKeys[0]?.columns ?? columns.filter(({ primary }) => primary);
  db.insert(table).values(row).onConflictDoUpdate({ target, set: row }).run();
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

/** Like `sqlList`, for a prepared query. Pass the list as JSON. */
export function listParam(name: string): SQL {
  return sql`(SELECT value FROM json_each(${param(name)}))`;
}
