import { eq } from "drizzle-orm";
import type { Database } from "../../platform/db/database.ts";
import type { AccountId } from "../account/identity.ts";
import { getAccountPointer } from "../account/pointer.ts";
import { type Link, links } from "../account/tables.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { Rpc } from "../interfaces/rpc.ts";

/** A person as a channel names them. Their own account is `accountId(channel, subject)`. */
export type Identity = Pick<Link, "channel" | "subject">;

/** The job that merges or releases the other account, as the link's row says. */
export const LINK_JOB = "link";

/** Every message of a linked person asks who they are, so the answer is kept while the object is awake. */
const cached = new WeakMap<Database, Link[]>();

export function listLinks(db: Database): Link[] {
  return cached.getOrInsertComputed(db, () =>
    db.select().from(links).where(eq(links.removed, false)).orderBy(links.at).all(),
  );
}

/** Whether an account is this one, or has been linked to it. */
export function isOwnAccount({ account, db }: Actor, other: AccountId): boolean {
  return other === account || listLinks(db).some((link) => link.account === other);
}

/** Also one that is being removed. */
export function findLink(db: Database, account: AccountId): Link | undefined {
  return db.select().from(links).where(eq(links.account, account)).get();
}

export function addLink(actor: Actor, link: typeof links.$inferInsert): void {
  actor.db.insert(links).values(link).run();
  cached.delete(actor.db);
  follow(actor, link.account);
}

/** The person stops being the owner at once. The rest follows on the agenda. */
export function removeLink(actor: Actor, account: AccountId): void {
  updateLink(actor.db, account, { removed: true });
  follow(actor, account);
}

export function updateLink(db: Database, account: AccountId, changes: Partial<Link>): void {
  db.update(links).set(changes).where(eq(links.account, account)).run();
  cached.delete(db);
}

export function dropLink(db: Database, account: AccountId): void {
  db.delete(links).where(eq(links.account, account)).run();
  cached.delete(db);
}

function follow({ agenda }: Actor, account: AccountId): void {
  agenda.enqueue({ lane: `link:${account}`, job: LINK_JOB, ref: account });
}

/** The account that serves this one's person: itself, unless they have linked it. */
export const resolveHomeAccount: Rpc<null, AccountId> = {
  name: "link.home",
  allowWhenInactive: true,
  run: ({ db, account }) => getAccountPointer(db)?.home ?? account,
};
