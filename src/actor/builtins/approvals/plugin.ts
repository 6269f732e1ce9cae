import { z } from "zod";
import { UserError } from "../../../platform/errors.ts";
import { type Approval, pendingApprovals, settledApprovals } from "../../approvals/approvals.ts";
import { listGrants, revokeGrant } from "../../approvals/grants.ts";
import { readConversation } from "../../conversations/conversations.ts";
import { endpoint, Timestamp, timestamp } from "../../http/endpoint.ts";
import { APPROVAL_DECISIONS, decideApprovals } from "../../inbox/approval-answers.ts";
import type { Actor } from "../../interfaces/actor.ts";
import type { Plugin } from "../../interfaces/plugin.ts";
import { findRunKind } from "../../interfaces/run-kind.ts";
import { approve, deny } from "./commands.ts";

const ById = z.object({ id: z.string() });

const Answer = z.strictObject({
  decision: z.enum(APPROVAL_DECISIONS),
  hash: z.string().optional().describe("Of the call that was shown"),
});
const MAX_DECISIONS = 200;

const ShownApproval = z.object({
  id: z.string(),
  state: z.enum(["pending", "approved", "denied", "expired"]),
  tool: z.string(),
  arguments: z.string().describe("The exact JSON that would be run"),
  hash: z.string(),
  destination: z.string().describe('What "always" would cover. Empty for any use of the tool'),
  grantable: z.boolean().describe('If false, "always" allows only this call'),
  reason: z.string(),
  channel: z.string().describe("`api`, or `task` for a background task, whose id is then the conversation"),
  conversation: z.string(),
  job: z
    .string()
    .optional()
    .describe("The unattended job or the plan that asked. `conversation` is where it reports"),
  run: z.string().describe("The run that asked. Its calls wait together"),
  resumedIn: z
    .string()
    .nullable()
    .describe("The run that goes on, once all the calls that wait together are answered"),
  expiresAt: Timestamp,
});

export const approvals: Plugin = {
  name: "approvals",
  commands: [approve, deny],
  http: {
    endpoints: [
      endpoint({
        method: "get",
        path: "/api/approvals",
        summary: "List the calls that are waiting for approval",
        query: z.object({
          settled: z.stringbool().optional().describe("Also the latest answered and expired ones"),
        }),
        response: z.object({ approvals: z.array(ShownApproval) }),
        run: (actor, { query }) => ({
          approvals: [
            ...pendingApprovals(actor.db),
            ...(query.settled ? settledApprovals(actor.db) : []),
          ].map((approval) => show(actor, approval)),
        }),
      }),
      endpoint({
        method: "post",
        path: "/api/approvals/{id}",
        summary: "Allow a call once, or always for its destination, or deny it",
        params: ById,
        body: Answer,
        response: ShownApproval,
        run: (actor, { params, body }) =>
          show(actor, decideApprovals(actor, [{ ...params, ...body }])[0] as Approval),
      }),
      endpoint({
        method: "post",
        path: "/api/approvals",
        summary: "Answer several calls at once. If one answer is refused, none is taken",
        body: z.strictObject({ decisions: z.array(Answer.extend(ById.shape)).min(1).max(MAX_DECISIONS) }),
        response: z.object({ approvals: z.array(ShownApproval) }),
        run: (actor, { body }) => ({
          approvals: decideApprovals(actor, body.decisions).map((approval) => show(actor, approval)),
        }),
      }),
      endpoint({
        method: "get",
        path: "/api/grants",
        summary: "List the standing grants",
        response: z.object({
          grants: z.array(
            ById.extend({
              tool: z.string(),
              destination: z.string(),
              job: z.string().describe("Empty unless it is for unattended work"),
            }),
          ),
        }),
        run: ({ db }) => ({ grants: listGrants(db).map(({ version: _, ...grant }) => grant) }),
      }),
      endpoint({
        method: "delete",
        path: "/api/grants/{id}",
        summary: "Take back a standing grant",
        params: ById,
        response: ById,
        run({ db }, { params: { id } }) {
          if (!revokeGrant(db, id)) throw new UserError("not_found", `There is no grant "${id}".`);
          return { id };
        },
      }),
    ],
  },
};

function show(actor: Actor, approval: Approval): z.infer<typeof ShownApproval> {
  const { db } = actor;
  const { id, state, tool, call, hash, destination, reason, run, resumedIn } = approval;
  const place = readConversation(db, approval.conversation);
  const { home, job = findRunKind(actor, place)?.jobId?.(place) } = place.setup ?? {};
  const { channel, name } = job && home ? readConversation(db, home.conversation) : place;
  return {
    id,
    state: state === "pending" && approval.expiresAt <= Date.now() ? "expired" : state,
    tool,
    arguments: call.arguments,
    hash,
    destination,
    grantable: approval.grantable,
    reason,
    channel,
    conversation: name,
    job,
    run,
    resumedIn,
    expiresAt: timestamp(approval.expiresAt),
  };
}
