import { desc, eq, lte } from "drizzle-orm";
import { type Database, prepared } from "../../platform/db/database.ts";
import { Refusal } from "../../platform/errors.ts";
import { config } from "./tables.ts";

export type Version = typeof config.$inferSelect;
export type Document = Version["document"];
export type Author = Version["author"];

const VERSIONS_KEPT = 50;

/** What an account starts with. It has no row. */
const DEFAULTS = { version: 0, document: {}, origin: null };

const latest = prepared((db) => db.select().from(config).orderBy(desc(config.version)).limit(1).prepare());

export function latestVersion(db: Database): Pick<Version, "version" | "document" | "origin"> {
  return latest(db).get() ?? DEFAULTS;
}

export function findVersion(db: Database, version: number): Pick<Version, "document"> | undefined {
  return version === 0 ? DEFAULTS : db.select().from(config).where(eq(config.version, version)).get();
}

/** Newest first. */
export function listVersions(db: Database): Omit<Version, "document" | "origin">[] {
  const { version, at, author, changed } = config;
  return db.select({ version, at, author, changed }).from(config).orderBy(desc(version)).all();
}

/** A change from a chat has no origin, so the last one is carried on. */
export function storeVersion(
  db: Database,
  { origin, ...change }: Pick<Version, "document" | "changed" | "author"> & { origin: string | undefined },
): Version {
  const last = latestVersion(db);
  const row = { ...change, version: last.version + 1, at: Date.now(), origin: origin ?? last.origin };
  db.insert(config).values(row).run();
  db.delete(config)
    .where(lte(config.version, row.version - VERSIONS_KEPT))
    .run();
  return row;
}

export function rewriteVersion(db: Database, version: number, document: Document): void {
  db.update(config).set({ document }).where(eq(config.version, version)).run();
}

export function requireVersion(db: Database, version: number): Document {
  const found = findVersion(db, version);
  if (found) return found.document;
  throw new Refusal("not_found", `There is no version ${version}. The last ${VERSIONS_KEPT} are kept.`);
}
