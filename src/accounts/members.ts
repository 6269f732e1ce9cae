import { eq } from "drizzle-orm";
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
import { members, plans } from "./tables.ts";

export type Member = typeof members.$inferSelect;

/** Tells an Actor its plan, whether it is suspended and what its address has used today, as they are when the job runs. */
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

/** The member that a user of the built-in sign-up is. It is made with `terms` if there is none yet. */
export function ensureUserMember(
  db: Database,
  userId: string,
  terms: Partial<Pick<Member, "plan" | "operator">> = {},
): Member {
  return enrol(db, { ...terms, account: builtInAccount(userId), issuer: "dormouse", userId });
}

/** An account that was first heard of by its usage gets its name here. */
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
