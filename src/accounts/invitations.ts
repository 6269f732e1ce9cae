import { randomBytes } from "node:crypto";
import { and, eq, gt, lte, type SQL } from "drizzle-orm";
import { type Database, hash, shortId } from "../platform/index.ts";
import { invitations } from "./tables.ts";

export type Invitation = typeof invitations.$inferSelect;

/** Only the code's hash is stored. */
export function createInvitation(
  db: Database,
  fields: Omit<Invitation, "id" | "codeHash">,
): Invitation & { code: string } {
  const code = randomBytes(16).toString("hex");
  const invitation = { ...fields, id: shortId("inv"), codeHash: hash("invitation", code) };
  db.delete(invitations).where(lte(invitations.expiresAt, Date.now())).run();
  db.insert(invitations).values(invitation).run();
  return { ...invitation, code };
}

export function openInvitations(db: Database): Invitation[] {
  return db
    .select()
    .from(invitations)
    .where(gt(invitations.expiresAt, Date.now()))
    .orderBy(invitations.expiresAt)
    .all();
}

export function findInvitation(db: Database, code: string): Invitation | undefined {
  return db.select().from(invitations).where(valid(code)).get();
}

export function redeemInvitation(db: Database, code: string): Invitation | undefined {
  return db.delete(invitations).where(valid(code)).returning().get();
}

function valid(code: string): SQL | undefined {
  return and(eq(invitations.codeHash, hash("invitation", code)), gt(invitations.expiresAt, Date.now()));
}
