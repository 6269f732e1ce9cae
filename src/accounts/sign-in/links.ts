import { randomBytes } from "node:crypto";
import { and, eq, gt, lte } from "drizzle-orm";
import { type Database, hash, UserError } from "../../platform/index.ts";
import { links } from "../tables.ts";

export type Link = Pick<typeof links.$inferSelect, "purpose" | "userId">;

export function createLink(
  db: Database,
  link: Link,
  hours: number,
  code = randomBytes(24).toString("hex"),
): { code: string; expiresAt: number } {
  const expiresAt = Date.now() + hours * 60 * 60_000;
  db.delete(links).where(lte(links.expiresAt, Date.now())).run();
  db.insert(links)
    .values({ ...link, codeHash: hash("link", code), expiresAt })
    .run();
  return { code, expiresAt };
}

/** The code is in the fragment, where no access log sees it and no mail scanner's visit uses it up. */
export function linkUrl(home: string, purpose: Link["purpose"], code: string): string {
  return new URL(`/#${purpose}=${code}`, home).href;
}

export function findLink(db: Database, purpose: Link["purpose"], code: string): Link | undefined {
  const named = and(eq(links.codeHash, hash("link", code)), eq(links.purpose, purpose));
  const live = and(named, gt(links.expiresAt, Date.now()));
  return db.select().from(links).where(live).get();
}

export function requireLink(db: Database, purpose: Link["purpose"], code: string): Link {
  const link = findLink(db, purpose, code);
  if (!link) throw new UserError("expired", "That link has expired, was used already, or is not complete.");
  return link;
}

/** Returns the link's user, and invalidates that user's other links for the same purpose. */
export function redeemLink(db: Database, purpose: Link["purpose"], code: string): string {
  const link = requireLink(db, purpose, code);
  cancelLinks(db, link);
  return link.userId;
}

/** A queued mail whose link has been deleted is not sent. */
export function cancelLinks(db: Database, { purpose, userId }: Link): void {
  db.delete(links)
    .where(and(eq(links.userId, userId), eq(links.purpose, purpose)))
    .run();
}
