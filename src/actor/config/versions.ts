import { desc, eq, lte } from "drizzle-orm";
import { Cache } from "../../platform/db/cache.ts";
import { type Database, prepared } from "../../platform/db/database.ts";
import { UserError } from "../../platform/errors.ts";
import { config } from "./tables.ts";

export type ConfigRevision = typeof config.$inferSelect;
export type ConfigDocument = ConfigRevision["document"];
export type ConfigAuthor = ConfigRevision["author"];
type NewRevision = Pick<ConfigRevision, "document" | "changed" | "author">;

const VERSIONS_KEPT = 50;

/** What an account starts with. It has no row. */
const DEFAULTS = { version: 0, document: {}, origin: null };

/** Holds the latest version, parsed. */
export const configCache = new Cache();

const latest = prepared((db) => db.select().from(config).orderBy(desc(config.version)).limit(1));

export function readLatestConfig(db: Database): Pick<ConfigRevision, "version" | "document" | "origin"> {
  return latest(db).get() ?? DEFAULTS;
}

export function findConfigVersion(
  db: Database,
  version: number,
): Pick<ConfigRevision, "document"> | undefined {
  return version === 0 ? DEFAULTS : db.select().from(config).where(eq(config.version, version)).get();
}

/** Newest first. */
export function listConfigVersions(db: Database): Omit<ConfigRevision, "document" | "origin">[] {
  const { version, at, author, changed } = config;
  return db.select({ version, at, author, changed }).from(config).orderBy(desc(version)).all();
}

/** A change from a chat has no origin, so the last one is carried on. */
export function storeConfigVersion(db: Database, change: NewRevision, origin?: string): ConfigRevision {
  const last = readLatestConfig(db);
  const row = { ...change, version: last.version + 1, at: Date.now(), origin: origin ?? last.origin };
  db.insert(config).values(row).run();
  configCache.clear(db);
  db.delete(config)
    .where(lte(config.version, row.version - VERSIONS_KEPT))
    .run();
  return row;
}

export function rewriteConfigVersion(db: Database, version: number, document: ConfigDocument): void {
  db.update(config).set({ document }).where(eq(config.version, version)).run();
  configCache.clear(db);
}

export function requireConfigVersion(db: Database, version: number): ConfigDocument {
  const found = findConfigVersion(db, version);
  if (found) return found.document;
  throw new UserError("not_found", `There is no version ${version}. The last ${VERSIONS_KEPT} are kept.`);
}
