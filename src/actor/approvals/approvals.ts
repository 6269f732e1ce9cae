import { and, desc, eq, gt, lt, lte, ne, or } from "drizzle-orm";
import type { ToolOutput } from "../../agent/tool.ts";
import { collectEntryTexts, type Step, type ToolCall, unansweredCalls } from "../../agent/transcript.ts";
import type { Choice, Message } from "../../cortex/messages/messages.ts";
import { clipToTokens } from "../../cortex/tokens.ts";
import type { Database } from "../../platform/db/database.ts";
import { hash } from "../../platform/hash.ts";
import { getDelegator } from "../audience/parent-turns.ts";
import { type Conversation, readConversation } from "../conversations/conversations.ts";
import type { Delegator } from "../conversations/options.ts";
import type { Actor } from "../interfaces/actor.ts";
import { findChannel } from "../interfaces/channel.ts";
import type { Eraser } from "../interfaces/eraser.ts";
import { findRunKind } from "../interfaces/run-kind.ts";
import type { ActorTool, ToolContext } from "../interfaces/tool.ts";
import { mergeQuestions, readQuestions } from "../runs/batching.ts";
import { findRun } from "../runs/runs.ts";
import { reasonAfterRestore } from "./after-restore.ts";
import { isChangeListFull } from "./changes.ts";
import { isGranted, listGrants, revokeGrant } from "./grants.ts";
import { reasonAfterEarlierTry, reasonForApproval } from "./permission.ts";
import { approvals } from "./tables.ts";

export type Approval = typeof approvals.$inferSelect;

const APPROVAL_TTL_MS = 24 * 60 * 60_000;
const SETTLED_LISTED = 30;
/** With more calls than this, their buttons would not fit under a message on Matrix. */
const MAX_OFFERED_SINGLY = 5;
export const APPROVAL_EXPIRY_JOB = "approval-expiry";

/**
 * Lets a call through, or stores it for the owner to approve. That ends the turn as `waiting`, but a job first finishes
 * what it can, since nobody may answer for a day.
 */
export function holdForApproval(
  context: ToolContext,
  tool: ActorTool,
  input: unknown,
  call: ToolCall,
  accepted = false,
): ToolOutput | undefined {
  const { actor, agent, run, steps } = context;
  const { db } = actor;
  const destination = tool.destination?.(context, input);
  const tainted = context.tainted();
  const published = context.private ? tool.exposureReason?.(context, input) : undefined;
  const mayRepeat = reasonAfterRestore(context, tool) ?? reasonAfterEarlierTry(context, tool);
  const insists =
    [published ?? tool.approvalReason?.(context, input), mayRepeat].filter(Boolean).join(" ") || undefined;
  const unlisted =
    tainted && tool.effect === "write" && (!tool.visible?.(context, input) || isChangeListFull(context));
  if (accepted && !insists) return undefined;
  const reason = reasonForApproval({
    effect: tool.effect,
    tainted,
    mayExfiltrate: destination?.chosen === false && context.steered(),
    selfConfirms: tool.selfConfirms ?? false,
    approvalReason: insists,
    unlisted,
  });
  if (!reason) return undefined;

  const fingerprint = hash("call", call.name, call.arguments, tool.version ?? "");
  if (approvalFor(context, call)?.hash === fingerprint) return undefined;
  const asker = getDelegator(context);
  const grant = {
    tool: tool.name,
    destination: destination?.name ?? "",
    version: tool.version ?? "",
    job: findGrantJob(db, asker),
  };
  // Under a grant, outside text could do these unseen. A server's tools can never offer Undo, so they keep theirs.
  const isOwn = tool.ownName === undefined;
  const isExposed =
    tainted && ((unlisted && isOwn) || published !== undefined || tool.ungrantable === "when-tainted");
  const { setup } = readConversation(db, asker.conversation);
  const trigger = actor.triggers.find(({ cause }) => cause === setup?.cause);
  const mustAskToPublish = published !== undefined && !trigger?.mayPublishUnderGrant;
  const grantable =
    tool.ungrantable !== true && !isExposed && !mustAskToPublish && !mayRepeat && !setup?.outdated;
  if (context.private && grantable && isGranted(db, grant)) return undefined;
  if (!context.private || !canApproveIn(actor, readConversation(db, asker.conversation))) {
    return {
      failed: true,
      text: `Error: this call needs the owner's approval, which cannot be given from here. ${reason}`,
    };
  }

  const isJob = setup?.job !== undefined;
  // A crash before the result is stored brings the same call here again, and so may a job's model, which goes on.
  const place = isJob ? [] : [steps.findLastIndex(({ role }) => role === "assistant"), call.id];
  const id = `a_${hash("approval", run.id, ...place, fingerprint).slice(0, 12)}`;
  const now = Date.now();
  db.delete(approvals)
    .where(lt(approvals.expiresAt, now - APPROVAL_TTL_MS))
    .run();
  // The clock can stand still through a turn, and its calls are kept in order by this.
  const expiresAt = Math.max(
    now + APPROVAL_TTL_MS,
    (listRunApprovals(db, asker.run).at(-1)?.expiresAt ?? 0) + 1,
  );
  db.insert(approvals)
    .values({
      id,
      run: asker.run,
      conversation: asker.conversation,
      agent: asker.agent,
      delegate: asker.run === run.id ? null : agent.name,
      call,
      hash: fingerprint,
      reason,
      ...grant,
      grantable,
      state: "pending",
      untrusted: tainted,
      expiresAt,
    })
    .onConflictDoNothing()
    .run();
  actor.agenda.schedule({ lane: expiryLane(id), job: APPROVAL_EXPIRY_JOB, ref: id }, expiresAt);
  const text = `Not run: it is waiting for the user's approval (${id}). Do not call it again.`;
  if (isJob)
    return { held: true, text: `${text} Do the rest, report what you have, and say what is missing.` };
  const ask = `I need your approval to call ${describeCall({ ...grant, reason })}`;
  return { held: true, text, ask };
}

export function describeCall({
  tool,
  destination,
  reason,
}: Pick<Approval, "tool" | "destination" | "reason">): string {
  return `${tool}${destination && ` on ${destination}`}. ${reason}`;
}

export function findApproval(db: Database, id: string): Approval | undefined {
  return db.select().from(approvals).where(eq(approvals.id, id)).get();
}

/** Whether the call that is running is one that the owner has read and approved, as opposed to one under a grant. */
export function isApprovedCall(context: ToolContext): boolean {
  const [call] = unansweredCalls(context.steps);
  return call !== undefined && approvalFor(context, call) !== undefined;
}

/** The approval of a call in the step that a resumed turn, or a delegate of that turn, begins with. */
function approvalFor(
  { actor, conversation, run, steps }: ToolContext,
  { id }: ToolCall,
): Approval | undefined {
  const isOpening = steps.findLastIndex(({ role }) => role === "assistant") === 0;
  const approval = isOpening ? findApproval(actor.db, id) : undefined;
  const resumed = conversation.setup?.approval ? conversation.setup.parent : run.id;
  return approval?.state === "approved" && approval.resumedIn === resumed ? approval : undefined;
}

/** The first step of the turn that makes approved calls. */
export function approvedStep(approved: readonly Pick<Approval, "id" | "call">[]): Step {
  return { role: "assistant", text: "", calls: approved.map(({ id, call }) => ({ ...call, id })) };
}

/** Those that one turn asked for, in the order of its calls. */
export function listRunApprovals(db: Database, run: string): Approval[] {
  return db.select().from(approvals).where(eq(approvals.run, run)).orderBy(approvals.expiresAt).all();
}

export function isApprovalPending({ state, expiresAt }: Approval): boolean {
  return state === "pending" && expiresAt > Date.now();
}

/** The message that began the work, which a turn that goes on from approvals recalls for, in place of their answer. */
export function originalQuestion(db: Database, asked: Message): Message {
  const approval = asked.role === "trigger" ? findApproval(db, asked.id) : undefined;
  const run = approval && findRun(db, approval.run);
  return run?.question ? originalQuestion(db, mergeQuestions(readQuestions(db, run))) : asked;
}

export function pendingApprovals(db: Database): Approval[] {
  return db
    .select()
    .from(approvals)
    .where(and(eq(approvals.state, "pending"), gt(approvals.expiresAt, Date.now())))
    .orderBy(desc(approvals.expiresAt))
    .all();
}

/** The calls that these choices would approve, each exactly as it would run. */
export function quoteCalls(db: Database, choices: readonly Choice[]): string[] {
  return choices.flatMap(({ command }) => {
    const [, id, all] = /^\/approve (\w+)( all)?$/.exec(command) ?? [];
    const approval = id && findApproval(db, id);
    if (!approval) return [];
    if (!all) return quoteCall(approval.call);
    return listRunApprovals(db, approval.run)
      .filter(isApprovalPending)
      .map(({ id, call }, position) => `Call ${position + 1} (${id}):\n\n${quoteCall(call)}`);
  });
}

/** No line of JSON can close the fence. */
function quoteCall({ name, arguments: json }: ToolCall): string {
  return `\`\`\`json\n${name} ${escapeInvisible(json)}\n\`\`\``;
}

/** What would be invisible, or reorder the text, is written as JSON escapes it. */
export function escapeInvisible(json: string): string {
  return json.replace(/[\p{Cf}\p{Zl}\p{Zp}]/gu, (character) =>
    character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
  );
}

/** For the calls that wait together, in their order. */
export function buildApprovalButtons(pending: readonly Approval[]): Choice[] {
  const [first, second] = pending;
  if (!first) return [];
  const all = second ? " all" : "";
  const which = first.id + all;
  const singly = second && pending.length <= MAX_OFFERED_SINGLY ? pending : [];
  return [
    { label: `Approve${all}`, command: `/approve ${which}` },
    ...(pending.every(({ grantable }) => grantable)
      ? [{ label: `Always allow${all}`, command: `/approve ${which} always` }]
      : []),
    { label: `Deny${all}`, command: `/deny ${which}` },
    ...singly.map(({ id }, position) => ({
      label: `Only call ${position + 1}`,
      command: `/approve ${id} only`,
    })),
  ];
}

/** The latest that were answered or have expired. */
export function settledApprovals(db: Database): Approval[] {
  return db
    .select()
    .from(approvals)
    .where(or(ne(approvals.state, "pending"), lte(approvals.expiresAt, Date.now())))
    .orderBy(desc(approvals.expiresAt))
    .limit(SETTLED_LISTED)
    .all();
}

export function settleApproval(
  { db, agenda }: Actor,
  id: string,
  changes: Partial<Pick<Approval, "state" | "resumedIn" | "expiresAt">>,
): void {
  db.update(approvals).set(changes).where(eq(approvals.id, id)).run();
  agenda.cancel(expiryLane(id));
}

/** A call that was approved, and still waits for the others of its turn, is withdrawn with them. */
export function withdrawApprovals(actor: Actor, isMoot: (approval: Approval) => boolean): void {
  const runs = new Set(
    pendingApprovals(actor.db)
      .filter(isMoot)
      .map(({ run }) => run),
  );
  for (const { id, resumedIn } of [...runs].flatMap((run) => listRunApprovals(actor.db, run)))
    if (!resumedIn) settleApproval(actor, id, { state: "denied" });
}

export function withdrawApprovalsAskedBefore(actor: Actor, time: number): void {
  withdrawApprovals(actor, ({ expiresAt }) => expiresAt - APPROVAL_TTL_MS < time);
}

/** For a run whose message was edited. Its calls can hold the old words. */
export function dropApprovals(actor: Actor, run: string): void {
  withdrawApprovals(actor, (approval) => approval.run === run);
  actor.db.delete(approvals).where(eq(approvals.run, run)).run();
}

export const approvalEraser: Eraser = {
  *find(actor, { touches }, found) {
    const { db } = actor;
    const runs = new Set(found.map(({ run }) => run));
    for (const { id, run, call, destination, reason } of db.select().from(approvals).all()) {
      const texts = [
        destination,
        reason,
        ...collectEntryTexts({ role: "assistant", text: "", calls: [call] }),
      ];
      if (runs.has(run) || texts.some(touches))
        yield {
          erase() {
            // Calls that wait together run only once all are answered.
            withdrawApprovals(actor, (approval) => approval.id === id);
            db.delete(approvals).where(eq(approvals.id, id)).run();
          },
        };
    }
    for (const { id, destination } of listGrants(db)) {
      if (touches(destination))
        yield {
          item: { kind: "grant", id, text: clipToTokens(destination, 60) },
          erase: () => revokeGrant(db, id),
        };
    }
  },
};

/** Work that nobody is watching has only the grants that were given to it. What a person starts has the rest. */
function findGrantJob(db: Database, { run, job }: Delegator): string {
  const resumed = db.select({ job: approvals.job }).from(approvals).where(eq(approvals.resumedIn, run)).get();
  return resumed?.job ?? job;
}

function expiryLane(id: string): string {
  return `approval:${id}`;
}

function canApproveIn(actor: Actor, conversation: Conversation): boolean {
  return (findChannel(actor, conversation) ?? findRunKind(actor, conversation))?.approves === true;
}
