import { and, eq, gt } from "drizzle-orm";
import {
  type AccountId,
  type AccountPlan,
  accountId,
  callActor,
  DEFAULT_PLAN,
  setPlan,
  setSpentBefore,
  setSuspended,
} from "../actor/index.ts";
import { type Database, type Job, UserError } from "../platform/index.ts";
import { builtInAccount } from "../router/tokens.ts";
import { findCarriedTokens } from "./carried-tokens.ts";
import type { Registry } from "./registry.ts";
import { members, plans, session } from "./tables.ts";

export type Member = typeof members.$inferSelect;

/** Sends an Actor its current plan, its suspension and the usage carried over from deleted accounts. */
export const accountStatusJob: Job<Registry> = {
  name: "standing",
  async run(registry, ref) {
    const { db, env } = registry;
    const member = findMember(db, ref as AccountId);
    if (!member) return;
    const carried = member.userId && findCarriedTokens(registry, member.userId);
    await Promise.all([
      carried && callActor(env, member.account, setSpentBefore, carried),
      callActor(env, member.account, setPlan, requirePlan(db, member.plan)),
      callActor(env, member.account, setSuspended, member.suspended),
    ]);
  },
};

export function findMember(db: Database, account: AccountId): Member | undefined {
  return db.select().from(members).where(eq(members.account, account)).get();
}

/** Finds the member row of a user of the built-in sign-up, or creates it with `defaults`. */
export function ensureUserMember(
  db: Database,
  userId: string,
  defaults: Partial<Pick<Member, "plan" | "operator">> = {},
): Member {
  return enrol(db, { ...defaults, account: builtInAccount(userId), issuer: "dormouse", userId });
}

/** Also fills in the subject of a member that was created from a usage report, which has none. */
export function admitIdentity(db: Database, issuer: string, subject: string): Member {
  const member = enrol(db, { account: accountId(issuer, subject), issuer, subject });
  if (member.subject === null) db.update(members).set({ subject }).where(eq(members.key, member.key)).run();
  return { ...member, subject };
}

export function enrol(db: Database, member: Omit<typeof members.$inferInsert, "createdAt">): Member {
  return (
    findMember(db, member.account) ??
    db
      .insert(members)
      .values({ ...member, createdAt: Date.now() })
      .returning()
      .get()
  );
}

export function requirePlan(db: Database, name: string): AccountPlan {
  const plan =
    name === DEFAULT_PLAN.name ? DEFAULT_PLAN : db.select().from(plans).where(eq(plans.name, name)).get();
  if (!plan) throw new UserError("not_found", `There is no plan "${name}".`);
  return plan;
}

/** Checked on every call, so that ending the session or removing the role takes effect at once. */
export function requireOperator(db: Database, sessionId: string): void {
  const member = db
    .select({ operator: members.operator, suspended: members.suspended })
    .from(session)
    .innerJoin(members, eq(members.userId, session.userId))
    .where(and(eq(session.id, sessionId), gt(session.expiresAt, new Date())))
    .get();
  if (!member) throw new UserError("unauthorized", "The token's session has ended. Sign in again.");
  if (!member.operator || member.suspended)
    throw new UserError("forbidden", "This account is not an operator.");
}
