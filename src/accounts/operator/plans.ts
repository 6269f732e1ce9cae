import { eq } from "drizzle-orm";
import { z } from "zod";
import { type AccountPlan, DEFAULT_PLAN, defaultLimits, PlanLimits } from "../../actor/index.ts";
import { type Database, UserError, upsertRow } from "../../platform/index.ts";
import { openInvitations } from "../invitations.ts";
import { accountStatusJob, requirePlan } from "../members.ts";
import { type Registry, type RegistryRoute, registryRoute } from "../registry.ts";
import { members, plans } from "../tables.ts";

export const PlanName = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z0-9][a-z0-9_-]{0,39}$/, "must be up to 40 letters, digits, - or _");

const ByName = z.object({ name: PlanName });
const PlanResponse = z.object({
  name: z.string(),
  limits: PlanLimits.describe("Those in force"),
  own: PlanLimits.partial().describe("Those that it sets itself. The rest follow the default plan"),
  accounts: z.int(),
});

export const planRoutes: RegistryRoute[] = [
  registryRoute({
    method: "get",
    path: "/api/operator/plans",
    summary: "List the plans, the default one first",
    access: "operator",
    response: z.object({ plans: z.array(PlanResponse) }),
    run(registry) {
      const stored = registry.db.select().from(plans).orderBy(plans.name).all();
      return { plans: [DEFAULT_PLAN, ...stored].map((plan) => toPlanResponse(registry, plan)) };
    },
  }),
  registryRoute({
    method: "put",
    path: "/api/operator/plans/{name}",
    summary: "Make or replace a plan. The accounts on it are told in the background",
    access: "operator",
    params: ByName,
    body: PlanLimits.partial(),
    response: PlanResponse,
    run(registry, { params: { name }, body: limits }) {
      const { db, agenda } = registry;
      refuseDefault(name);
      db.transaction(() => {
        upsertRow(db, plans, { name, limits });
        // A lane for each hex digit, so that thousands of Actors wake sixteen at a time.
        for (const account of accountsOn(db, name))
          agenda.enqueue({ lane: `plan:${account[0]}`, job: accountStatusJob.name, ref: account });
      });
      return toPlanResponse(registry, { name, limits });
    },
  }),
  registryRoute({
    method: "delete",
    path: "/api/operator/plans/{name}",
    summary: "Delete a plan that no account or invitation has",
    access: "operator",
    params: ByName,
    response: z.object({}),
    run({ db }, { params: { name } }) {
      refuseDefault(name);
      requirePlan(db, name);
      if (accountsOn(db, name).length > 0 || openInvitations(db).some(({ plan }) => plan === name))
        throw new UserError(
          "conflict",
          `Accounts or invitations have the plan "${name}". Move or withdraw them first.`,
        );
      db.delete(plans).where(eq(plans.name, name)).run();
      return {};
    },
  }),
];

function refuseDefault(name: string): void {
  if (name === DEFAULT_PLAN.name)
    throw new UserError("conflict", "The default plan comes from the PLAN_ settings. Change it there.");
}

function accountsOn(db: Database, plan: string): string[] {
  const rows = db.select({ account: members.account }).from(members).where(eq(members.plan, plan)).all();
  return rows.map(({ account }) => account);
}

function toPlanResponse({ db, env }: Registry, { name, limits }: AccountPlan): z.infer<typeof PlanResponse> {
  const inForce = { ...defaultLimits(env), ...limits };
  return { name, limits: inForce, own: limits, accounts: accountsOn(db, name).length };
}
