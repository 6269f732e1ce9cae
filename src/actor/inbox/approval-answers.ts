// Takes the owner's answers to approvals. A turn resumes once, when all of its held calls have been answered.
import type { ToolCall } from "../../agent/transcript.ts";
import { UserError } from "../../platform/errors.ts";
import type { Job } from "../../platform/scheduler/agenda.ts";
import {
  APPROVAL_EXPIRY_JOB,
  type Approval,
  approvedStep,
  findApproval,
  isApprovalPending,
  listRunApprovals,
  settleApproval,
} from "../approvals/approvals.ts";
import { addGrant } from "../approvals/grants.ts";
import { readConversation } from "../conversations/conversations.ts";
import type { Actor } from "../interfaces/actor.ts";
import { findDelegation, findRunKind } from "../interfaces/run-kind.ts";
import { findRun, notePassedTo, updateRun } from "../runs/runs.ts";
import { readSteps, saveStep } from "../runs/steps.ts";
import { acceptMessage } from "./inbox.ts";

export const APPROVAL_DECISIONS = ["once", "always", "deny"] as const;

export interface ApprovalDecision {
  id: string;
  decision: (typeof APPROVAL_DECISIONS)[number];
  /** Of the call that the owner was shown. */
  hash?: string | undefined;
}

const ANSWERS = { approved: "approved", denied: "denied", pending: "did not answer in time for" };

/** Takes the owner's answers, all of them or none. Giving the same answer again changes nothing. */
export function decideApprovals(actor: Actor, decisions: readonly ApprovalDecision[]): Approval[] {
  const { db } = actor;
  return db.transaction(() => {
    const runs = new Set(decisions.flatMap((decision) => recordDecision(actor, decision)?.run ?? []));
    for (const run of runs) resumeAfterApprovals(actor, run);
    return decisions.flatMap(({ id }) => findApproval(db, id) ?? []);
  });
}

export const approvalExpiryJob: Job<Actor> = {
  name: APPROVAL_EXPIRY_JOB,
  run(actor, id) {
    const { db } = actor;
    const approval = findApproval(db, id);
    if (approval?.state !== "pending" || listRunApprovals(db, approval.run).some(isApprovalPending)) return;
    db.transaction(() => {
      // If one call of a turn expires, its approved calls expire too. Otherwise they would run a day after the
      // approval.
      for (const { id: each, state, resumedIn } of listRunApprovals(db, approval.run))
        if (state === "approved" && !resumedIn)
          settleApproval(actor, each, { state: "pending", expiresAt: Date.now() });
      resumeAfterApprovals(actor, approval.run);
    });
  },
};

/** Returns the approval, unless it had that answer already. */
function recordDecision(actor: Actor, { id, decision, hash }: ApprovalDecision): Approval | undefined {
  const approval = findApproval(actor.db, id);
  if (!approval) throw new UserError("not_found", `There is no approval "${id}".`);
  if (hash !== undefined && hash !== approval.hash)
    throw new UserError("conflict", "That hash is not this call's.");
  const state = decision === "deny" ? "denied" : "approved";
  if (approval.state === state) return undefined;
  if (approval.state !== "pending")
    throw new UserError("conflict", `That call was already ${approval.state}.`);
  if (!isApprovalPending(approval))
    throw new UserError("expired", "That approval has expired. Ask for the action again.");
  if (decision === "always" && approval.grantable) addGrant(actor.db, approval);
  settleApproval(actor, id, { state });
  return approval;
}

/** The allowed calls run in their order, as the first step of a new turn. Its id comes from an approval's. */
function resumeAfterApprovals(actor: Actor, run: string): void {
  const { db } = actor;
  const group = listRunApprovals(db, run).filter(({ resumedIn }) => !resumedIn);
  const allowed = group.filter(({ state }) => state === "approved");
  const first = allowed[0] ?? group[0];
  if (!first || group.some(isApprovalPending)) return;
  noteAnswers(actor, run, group);
  const conversation = readConversation(db, first.conversation);
  // If all calls were denied, a chat does not resume: the user will say what they want instead.
  if (allowed.length === 0 && !findRunKind(actor, conversation)?.onDenied?.(actor, conversation, run)) return;

  const asked = findRun(db, run);
  const { run: resumedIn } = acceptMessage(actor, conversation, {
    id: first.id,
    role: "trigger",
    text: summarise(group),
    scope: asked?.scope ?? "owner",
    agent: first.agent,
    model: asked?.setup?.model,
    untrusted: group.some(({ untrusted }) => untrusted),
  });
  notePassedTo(db, run, resumedIn);
  const done = asked?.setup?.done;
  if (done?.length) updateRun(db, resumedIn, { setup: { ...findRun(db, resumedIn)?.setup, done } });
  if (allowed.length > 0) saveStep(db, resumedIn, 0, approvedStep(openingCalls(actor, allowed)));
  for (const { id } of group) settleApproval(actor, id, { resumedIn });
}

function summarise(group: readonly Approval[]): string {
  const byState = Map.groupBy(group, ({ state }) => state);
  const sentences = (["approved", "denied", "pending"] as const).flatMap((state) => {
    const tools = byState.get(state)?.map(({ tool }) => tool) ?? [];
    const calls = `the call${tools.length > 1 ? "s" : ""} to ${tools.join(", ")}`;
    return tools.length > 0 ? `The user ${ANSWERS[state]} ${calls}.` : [];
  });
  const allowed = byState.get("approved")?.length ?? 0;
  const next =
    allowed === 0
      ? `Go on without ${group.length > 1 ? "them" : "it"}, or say what cannot be done.`
      : `Go on from ${allowed > 1 ? "their results" : "its result"}.`;
  return [...sentences, next].join(" ");
}

/**
 * The calls that a resumed turn starts with. A sub-agent's calls go back to that sub-agent, so that it can finish its
 * work.
 */
function openingCalls(actor: Actor, allowed: readonly Approval[]): { id: string; call: ToolCall }[] {
  const delegation = findDelegation(actor);
  const delegated = allowed.flatMap(({ id, delegate, tool }) =>
    delegate ? { id, agent: delegate, tool } : [],
  );
  return allowed.flatMap(({ id, call, delegate }) => {
    if (!delegate) return { id, call };
    if (!delegation || id !== delegated[0]?.id) return [];
    const input = delegation.resumeInput(delegated);
    return { id, call: { id, name: delegation.tool, arguments: JSON.stringify(input) } };
  });
}

/** Rewrites the stored "waiting for approval" results, so that later turns do not think the calls are still waiting. */
function noteAnswers({ db }: Actor, run: string, group: readonly Approval[]): void {
  for (const [position, step] of readSteps(db, run).entries()) {
    if (step.role !== "tool") continue;
    const lines = step.text.split("\n").map((line) => {
      const answered = group.find(({ id }) => line.includes(id));
      return answered ? `Not run here: the user was asked, and ${ANSWERS[answered.state]} it.` : line;
    });
    const text = lines.join("\n");
    if (text !== step.text) saveStep(db, run, position, { ...step, text });
  }
}
