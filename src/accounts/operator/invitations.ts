import { eq } from "drizzle-orm";
import { z } from "zod";
import { DEFAULT_PLAN, Timestamp, timestamp } from "../../actor/index.ts";
import { UserError } from "../../platform/index.ts";
import { createInvitation, type Invitation, openInvitations } from "../invitations.ts";
import { admitIdentity, requirePlan } from "../members.ts";
import { type RegistryRoute, registryRoute } from "../registry.ts";
import { invitations } from "../tables.ts";
import { PlanName } from "./plans.ts";

const DAY_MS = 24 * 60 * 60_000;

const InvitationResponse = z.object({
  id: z.string(),
  note: z.string(),
  plan: z.string(),
  operator: z.boolean(),
  expiresAt: Timestamp,
});
const Identity = z.strictObject({ issuer: z.string().min(1).max(50), subject: z.string().min(1).max(255) });

export const invitationRoutes: RegistryRoute[] = [
  registryRoute({
    method: "post",
    path: "/api/operator/invitations",
    summary: "Make a single-use invitation to sign up on the web. Its code is shown only now",
    access: "operator",
    body: z.strictObject({
      note: z.string().trim().max(200).default("").describe("Who it is for"),
      plan: PlanName.default(DEFAULT_PLAN.name),
      operator: z.boolean().default(false).describe("Whoever signs up with it is an operator"),
      days: z.number().positive().max(90).default(7),
    }),
    status: 201,
    response: InvitationResponse.extend({ code: z.string(), url: z.url() }),
    run({ db }, { body: { days, ...fields }, origin }) {
      requirePlan(db, fields.plan);
      const expiresAt = Math.ceil(Date.now() + days * DAY_MS);
      const { code, ...made } = createInvitation(db, { ...fields, expiresAt });
      return { ...toInvitationResponse(made), code, url: `${origin}/#invitation=${code}` };
    },
  }),
  registryRoute({
    method: "get",
    path: "/api/operator/invitations",
    summary: "List the invitations that can still be used",
    access: "operator",
    response: z.object({ invitations: z.array(InvitationResponse) }),
    run: ({ db }) => ({ invitations: openInvitations(db).map(toInvitationResponse) }),
  }),
  registryRoute({
    method: "delete",
    path: "/api/operator/invitations/{id}",
    summary: "Withdraw an invitation",
    access: "operator",
    params: z.object({ id: z.string() }),
    response: z.object({}),
    run({ db }, { params: { id } }) {
      if (!db.delete(invitations).where(eq(invitations.id, id)).returning().get())
        throw new UserError("not_found", `There is no invitation ${id}.`);
      return {};
    },
  }),
  registryRoute({
    method: "post",
    path: "/api/operator/identities",
    summary:
      'Let in one person of a channel, such as a Matrix user, or list one of the issuer "outside" by their `sub`',
    access: "operator",
    body: Identity,
    status: 201,
    response: Identity.extend({ account: z.string() }),
    run: ({ db }, { body }) => ({ ...body, account: admitIdentity(db, body.issuer, body.subject).account }),
  }),
];

function toInvitationResponse(invitation: Invitation): z.infer<typeof InvitationResponse> {
  const { id, note, plan, operator, expiresAt } = invitation;
  return { id, note, plan, operator, expiresAt: timestamp(expiresAt) };
}
