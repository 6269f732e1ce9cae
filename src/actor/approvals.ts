import { and, desc, eq, gt, lt, lte, ne, or } from "drizzle-orm";
import type { ToolOutput } from "../agent/tool.ts";
import { type Step, type ToolCall, textsOf } from "../agent/transcript.ts";
import type { Database } from "../cortex/database.ts";
import { hash } from "../cortex/hash.ts";
import type { Choice } from "../cortex/messages.ts";
import { clipToTokens } from "../cortex/tokens.ts";
import type { Actor } from "./actor.ts";
import { isListFull } from "./changes/store.ts";
import { channelOf } from "./channel.ts";
import { readConversation } from "./conversations.ts";
import type { Forgetter } from "./forget.ts";
import { isGranted, listGrants, revokeGrant } from "./grants.ts";
import { askerOf } from "./handing-on.ts";
import { reasonToAsk } from "./permission.ts";
import type { ActorTool, ToolContext } from "./plugin.ts";
import { reasonAfterRestore } from "./restore-time.ts";
import { type Asker, approvals, grants } from "./tables.ts";

export type Approval = typeof approvals.$inferSelect;

const VALID_MS = 24 * 60 * 60_000;
const SETTLED_LISTED = 30;
export const EXPIRY_JOB = "approval-expiry";

/** Lets a call through, or stores it for the owner to approve and returns what ends the turn as `waiting`. */
export function holdForApproval(
  context: ToolContext,
  tool: ActorTool,
  input: unknown,
  call: ToolCall,
  accepted = false,
): ToolOutput | undefined {
  const { actor, agent, conversation, run, steps } = context;
  const { db } = actor;
  const destination = tool.destination?.(context, input);
  const tainted = context.tainted();
  const published = context.private ? tool.publishes?.(context, input) : undefined;
  const mayRepeat = reasonAfterRestore(context, tool);
  const insists =
    [published ?? tool.insists?.(context, input), mayRepeat].filter(Boolean).join(" ") || undefined;
  const unlisted =
    tainted && tool.effect === "write" && (!tool.visible?.(context, input) || isListFull(context));
  if (accepted && !insists) return undefined;
  const reason = reasonToAsk({
    effect: tool.effect,
    tainted,
    strays: destination?.chosen === false && context.steered(),
    confirms: tool.confirms ?? false,
    insists,
    unlisted,
  });
  if (!reason) return undefined;

  const fingerprint = hash("call", call.name, call.arguments, tool.version ?? "");
  const approved = steps.length === 1 && findApproval(db, call.id);
  const isResumed =
    approved && (approved.resumedIn === run.id || approved.id === conversation.setup?.approval);
  if (isResumed && approved.hash === fingerprint) return undefined;
  const asker = askerOf(context);
  const grant = {
    tool: tool.name,
    destination: destination?.name ?? "",
    version: tool.version ?? "",
    job: jobOf(db, asker),
  };
  // Under a grant, outside text could do these unseen.
  const isExposed = tainted && (unlisted || published !== undefined || tool.ungrantable === "when-tainted");
  const grantable = tool.ungrantable !== true && !isExposed && !mayRepeat;
  if (context.private && grantable && isGranted(db, grant)) return undefined;
  if (!context.private || !channelOf(actor, readConversation(db, asker.conversation)).approves) {
    return {
      failed: true,
      text: `Error: this call needs the owner's approval, which cannot be given from here. ${reason}`,
    };
  }

  // A crash before the result is stored brings the same call here again.
  const id = `a_${hash(
    "approval",
    run.id,
    steps.findLastIndex(({ role }) => role === "assistant"),
    call.id,
    fingerprint,
  ).slice(0, 12)}`;
  const now = Date.now();
  db.delete(approvals)
    .where(lt(approvals.expiresAt, now - VALID_MS))
    .run();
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
      expiresAt: now + VALID_MS,
    })
    .onConflictDoNothing()
    .run();
  actor.agenda.schedule({ lane: expiryLane(id), job: EXPIRY_JOB, ref: id }, now + VALID_MS);
  return {
    text: `Not run: it is waiting for the user's approval (${id}). Do not call it again.`,
    ask: `I need your approval to call ${call.name}${destination ? ` on ${destination.name}` : ""}. ${reason}`,
  };
}

export function findApproval(db: Database, id: string): Approval | undefined {
  return db.select().from(approvals).where(eq(approvals.id, id)).get();
}

/** Whether the call that is running is one that the owner has read and approved, as opposed to one under a grant. */
export function isApprovedCall({ actor, run, steps: [first, second] }: ToolContext): boolean {
  const id = first?.role === "assistant" && !second && first.calls[0]?.id;
  return Boolean(id) && findApproval(actor.db, id || "")?.resumedIn === run.id;
}

/** The first step of the turn that makes an approved call. */
export function approvedStep({ id, call }: Pick<Approval, "id" | "call">): Step {
  return { role: "assistant", text: "", calls: [{ ...call, id }] };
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
  return choices
    .flatMap(({ command }) => /^\/approve (\w+)$/.exec(command)?.[1] ?? [])
    .flatMap((id) => findApproval(db, id) ?? [])
    .map(({ call }) => quoteCall(call));
}

/** No line of JSON can close the fence. */
function quoteCall({ name, arguments: json }: ToolCall): string {
  return `\`\`\`json\n${name} ${visibly(json)}\n\`\`\``;
}

/** What would be invisible, or reorder the text, is written as JSON escapes it. */
export function visibly(json: string): string {
  return json.replace(/[\p{Cf}\p{Zl}\p{Zp}]/gu, (character) =>
    character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
  );
}

export function choicesFor(pending: readonly Approval[]): Choice[] {
  return pending.flatMap(({ id, tool, grantable }) => {
    const which = pending.length > 1 ? ` ${tool} (${id})` : "";
    return [
      { label: `Approve${which}`, command: `/approve ${id}` },
      ...(grantable ? [{ label: `Always allow${which}`, command: `/approve ${id} always` }] : []),
      { label: `Deny${which}`, command: `/deny ${id}` },
    ];
  });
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
  changes: Pick<Approval, "state" | "resumedIn">,
): void {
  db.update(approvals).set(changes).where(eq(approvals.id, id)).run();
  agenda.cancel(expiryLane(id));
}

export function withdrawApprovals(actor: Actor, isMoot: (approval: Approval) => boolean): void {
  for (const { id } of pendingApprovals(actor.db).filter(isMoot))
    settleApproval(actor, id, { state: "denied", resumedIn: null });
}

export const approvalForgetter: Forgetter = {
  tables: [approvals, grants],
  *find({ db }, { touches }, found) {
    const runs = new Set(found.map(({ run }) => run));
    for (const { id, run, call, destination, reason } of db.select().from(approvals).all()) {
      const texts = [destination, reason, ...textsOf({ role: "assistant", text: "", calls: [call] })];
      if (runs.has(run) || texts.some(touches))
        yield { erase: () => db.delete(approvals).where(eq(approvals.id, id)).run() };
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
function jobOf(db: Database, { run, job }: Asker): string {
  const resumed = db.select({ job: approvals.job }).from(approvals).where(eq(approvals.resumedIn, run)).get();
  return resumed?.job ?? job;
}

function expiryLane(id: string): string {
  return `approval:${id}`;
}
