import { and, desc, eq, gt, lt, lte, ne, or } from "drizzle-orm";
import { type Step, type ToolCall, unansweredCalls } from "../../agent/transcript.ts";
import type { Message } from "../../cortex/messages/messages.ts";
import type { Database } from "../../platform/db/database.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { ToolContext } from "../interfaces/tool.ts";
import { mergeQuestions, readQuestions } from "../runs/batching.ts";
import { findRun } from "../runs/runs.ts";
import { approvals } from "./tables.ts";

export type Approval = typeof approvals.$inferSelect;
type HeldCall = Omit<Approval, "state" | "resumedIn" | "expiresAt">;

const APPROVAL_TTL_MS = 24 * 60 * 60_000;
const SETTLED_LISTED = 30;
export const APPROVAL_EXPIRY_JOB = "approval-expiry";

export function findApproval(db: Database, id: string): Approval | undefined {
  return db.select().from(approvals).where(eq(approvals.id, id)).get();
}

/** One of the approvals that a run goes on from, if it does. */
export function findResumedApproval(db: Database, run: string): Approval | undefined {
  return db.select().from(approvals).where(eq(approvals.resumedIn, run)).get();
}

/** The approval of the call that is running, if the owner has read and approved it. A call under a grant has none. */
export function findCallApproval(context: ToolContext): Approval | undefined {
  const [call] = unansweredCalls(context.steps);
  return call && approvalFor(context, call);
}

/** The approval of a call in the step that a resumed turn, or a delegate of that turn, begins with. */
export function approvalFor(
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

/** For a turn that resumes after approvals: the user's original message, which recall should search for. */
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

export function requestApproval({ db, agenda }: Actor, held: HeldCall): void {
  const now = Date.now();
  db.delete(approvals)
    .where(lt(approvals.expiresAt, now - APPROVAL_TTL_MS))
    .run();
  // A turn's approvals are sorted by this time, and the clock may not advance between them.
  const latest = listRunApprovals(db, held.run).at(-1)?.expiresAt ?? 0;
  const expiresAt = Math.max(now + APPROVAL_TTL_MS, latest + 1);
  db.insert(approvals)
    .values({ ...held, state: "pending", expiresAt })
    .onConflictDoNothing()
    .run();
  agenda.schedule({ lane: expiryLane(held.id), job: APPROVAL_EXPIRY_JOB, ref: held.id }, expiresAt);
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
export function withdrawApprovals(actor: Actor, shouldWithdraw: (approval: Approval) => boolean): void {
  const withdrawn = pendingApprovals(actor.db).filter(shouldWithdraw);
  const runs = new Set(withdrawn.map(({ run }) => run));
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

function expiryLane(id: string): string {
  return `approval:${id}`;
}
