// Standing grants: the calls that the owner has allowed for good.
import { eq, ne } from "drizzle-orm";
import type { Database } from "../../platform/db/database.ts";
import { hash } from "../../platform/hash.ts";
import { grants } from "./tables.ts";

type Grant = typeof grants.$inferSelect;

export function addGrant(db: Database, { tool, destination, version, job }: Omit<Grant, "id">): void {
  const grant = { tool, destination, version, job };
  db.insert(grants)
    .values({ id: grantId(grant), ...grant })
    .onConflictDoNothing()
    .run();
}

export function listGrants(db: Database): Grant[] {
  return db.select().from(grants).all();
}

export function revokeGrant(db: Database, id: string): boolean {
  return db.delete(grants).where(eq(grants.id, id)).returning().get() !== undefined;
}

export function revokeJobGrants(db: Database, job: string): void {
  db.delete(grants).where(eq(grants.job, job)).run();
}

export function revokeAllJobGrants(db: Database): void {
  db.delete(grants).where(ne(grants.job, "")).run();
}

export function isGranted(db: Database, grant: Omit<Grant, "id">): boolean {
  const id = grantId(grant);
  return db.select().from(grants).where(eq(grants.id, id)).get() !== undefined;
}

function grantId({ tool, destination, version, job }: Omit<Grant, "id">): string {
  return `g_${hash("grant", tool, destination, version, job).slice(0, 32)}`;
}
