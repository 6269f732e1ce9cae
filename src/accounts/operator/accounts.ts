import { and, desc, eq, lt, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { type AccountId, Timestamp, timestamp, today } from "../../actor/index.ts";
import { type Database, UserError } from "../../platform/index.ts";
import { accountStatusJob, findMember, type Member, requirePlan } from "../members.ts";
import { type RegistryRoute, registryRoute, runAtOnce } from "../registry.ts";
import { mailSettings } from "../settings.ts";
import { createLink, linkUrl } from "../sign-in/links.ts";
import { queueMail } from "../sign-in/mail.ts";
import { members, usage, user } from "../tables.ts";
import { PlanName } from "./plans.ts";

const RESET_HOURS = 24;

const ById = z.object({ id: z.string() });
const AccountResponse = z.object({
  id: z.string(),
  issuer: z.string().describe('"dormouse" for the built-in sign-up, "outside" for AUTH_ISSUER, or a channel'),
  label: z
    .string()
    .describe("Its email address, or who it is on its channel or to its issuer, if that is known"),
  name: z.string(),
  verified: z.boolean().describe("Whether the email address was confirmed"),
  plan: z.string(),
  suspended: z.boolean(),
  operator: z.boolean(),
  createdAt: Timestamp,
  lastActive: z.iso.date().nullable().describe("The last UTC day on which it called a model"),
  tokensToday: z.int(),
  costToday: z.number().nullable().describe("In US dollars. Null if no call today has a known price"),
  storedBytes: z.int().describe("As of that last call"),
});
type AccountResponse = z.infer<typeof AccountResponse>;

export const accountRoutes: RegistryRoute[] = [
  registryRoute({
    method: "get",
    path: "/api/operator/accounts",
    summary: "List the accounts, newest first",
    access: "operator",
    query: z.object({
      q: z.string().trim().toLowerCase().max(254).default("").describe("A part of the id, label or name"),
      before: z.coerce.number().int().optional().describe("The `next` of the page before"),
      limit: z.coerce.number().int().min(1).max(200).default(50),
    }),
    response: z.object({ accounts: z.array(AccountResponse), next: z.int().optional() }),
    run({ db }, { query: { q, before, limit } }) {
      const text = sql`concat_ws(' ', ${members.account}, ${members.subject}, ${user.email}, ${user.name})`;
      const matching: SQL = sql`instr(lower(${text}), ${q}) > 0`;
      const rows = db
        .select({ member: members })
        .from(members)
        .leftJoin(user, eq(user.id, members.userId))
        .where(and(matching, before === undefined ? undefined : lt(members.key, before)))
        .orderBy(desc(members.key))
        .limit(limit + 1)
        .all();
      const page = rows.slice(0, limit).map(({ member }) => member);
      return {
        accounts: page.map((member) => toAccountResponse(db, member)),
        next: rows[limit] && page.at(-1)?.key,
      };
    },
  }),
  registryRoute({
    method: "get",
    path: "/api/operator/accounts/{id}",
    summary: "Read one account",
    access: "operator",
    params: ById,
    response: AccountResponse,
    run: ({ db }, { params }) => toAccountResponse(db, requireMember(db, params.id)),
  }),
  registryRoute({
    method: "patch",
    path: "/api/operator/accounts/{id}",
    summary: "Change an account's plan, suspend or restore it, or make it an operator. It has effect at once",
    access: "operator",
    params: ById,
    body: z.strictObject({ plan: PlanName, suspended: z.boolean(), operator: z.boolean() }).partial(),
    response: AccountResponse,
    async run(registry, { params, body }) {
      const { db } = registry;
      const member = { ...requireMember(db, params.id), ...body };
      requirePlan(db, member.plan);
      if (body.operator) requireUserId(member, "be an operator");
      const { key, plan, suspended, operator } = member;
      db.update(members).set({ plan, suspended, operator }).where(eq(members.key, key)).run();
      await runAtOnce(registry, accountStatusJob, member.account);
      return toAccountResponse(db, member);
    },
  }),
  registryRoute({
    method: "post",
    path: "/api/operator/accounts/{id}/reset",
    summary: "Make a link that sets a new password. Where there is a sender, it is emailed and not shown",
    access: "operator",
    params: ById,
    status: 201,
    response: z.union([
      z.object({ emailed: z.literal(true) }),
      z.object({ emailed: z.literal(false), url: z.url(), expiresAt: Timestamp }),
    ]),
    run(registry, { params, origin }) {
      const userId = requireUserId(requireMember(registry.db, params.id), "have a password");
      if (mailSettings(registry.env)) {
        queueMail(registry, "reset", userId);
        return { emailed: true as const };
      }
      const { code, expiresAt } = createLink(registry.db, { purpose: "reset", userId }, RESET_HOURS);
      const url = linkUrl(origin, "reset", code);
      return { emailed: false as const, url, expiresAt: timestamp(expiresAt) };
    },
  }),
];

function requireMember(db: Database, id: string): Member {
  const member = findMember(db, id as AccountId);
  if (!member) throw new UserError("not_found", `There is no account ${id}.`);
  return member;
}

function requireUserId({ userId }: Member, wish: string): string {
  if (userId) return userId;
  throw new UserError("conflict", `Only an account of the built-in sign-up can ${wish}.`);
}

function toAccountResponse(db: Database, member: Member): AccountResponse {
  const { account, issuer, subject, userId, plan, suspended, operator } = member;
  const person = userId ? db.select().from(user).where(eq(user.id, userId)).get() : undefined;
  const theirs = eq(usage.account, account);
  const last = db.select().from(usage).where(theirs).orderBy(desc(usage.day)).limit(1).get();
  const todays = last?.day === today() ? last : undefined;
  return {
    id: account,
    issuer,
    label: person?.email ?? subject ?? "",
    name: person?.name ?? "",
    verified: person?.emailVerified ?? false,
    plan,
    suspended,
    operator,
    createdAt: timestamp(member.createdAt),
    lastActive: last?.day ?? null,
    tokensToday: todays?.tokens ?? 0,
    costToday: todays && todays.unpriced < todays.calls ? Math.max(0, todays.cost) : null,
    storedBytes: last?.storedBytes ?? 0,
  };
}
