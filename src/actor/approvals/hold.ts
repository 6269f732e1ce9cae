// The check before every tool call: it runs, or it is stored until the owner approves it.

import { eq, lt } from "drizzle-orm";
import type { ToolOutput } from "../../agent/tool.ts";
import type { ToolCall } from "../../agent/transcript.ts";
import type { Database } from "../../platform/db/database.ts";
import { hash } from "../../platform/hash.ts";
import { getDelegator } from "../audience/parent-turns.ts";
import { type Conversation, readConversation } from "../conversations/conversations.ts";
import type { Delegator } from "../conversations/options.ts";
import type { Actor } from "../interfaces/actor.ts";
import { findChannel } from "../interfaces/channel.ts";
import { findRunKind } from "../interfaces/run-kind.ts";
import type { ActorTool, ToolContext } from "../interfaces/tool.ts";
import { reasonAfterRestore } from "./after-restore.ts";
import {
  APPROVAL_EXPIRY_JOB,
  APPROVAL_TTL_MS,
  approvalFor,
  expiryLane,
  listRunApprovals,
} from "./approvals.ts";
import { describeCall } from "./buttons.ts";
import { isChangeListFull } from "./changes.ts";
import { isGranted } from "./grants.ts";
import { reasonForApproval } from "./permission.ts";
import { approvals } from "./tables.ts";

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
  const exposure = context.private ? tool.exposureReason?.(context, input) : undefined;
  const mayRepeat = reasonAfterRestore(context, tool) ?? reasonAfterEarlierTry(context, tool);
  const toolReason =
    [exposure ?? tool.approvalReason?.(context, input), mayRepeat].filter(Boolean).join(" ") || undefined;
  const unlisted =
    tainted && tool.effect === "write" && (!tool.visible?.(context, input) || isChangeListFull(context));
  if (accepted && !toolReason) return undefined;
  const reason = reasonForApproval({
    effect: tool.effect,
    tainted,
    mayExfiltrate: destination?.chosen === false && context.steered(),
    selfConfirms: tool.selfConfirms ?? false,
    approvalReason: toolReason,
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
  // In a tainted turn no grant covers these calls, or outside text could make them without the user noticing. An MCP
  // server's tools can never offer Undo, so their grants still apply.
  const isOwn = tool.ownName === undefined;
  const isExposed =
    tainted && ((unlisted && isOwn) || exposure !== undefined || tool.ungrantable === "when-tainted");
  const { setup } = readConversation(db, asker.conversation);
  const trigger = actor.triggers.find(({ cause }) => cause === setup?.cause);
  const mustAskToPublish = exposure !== undefined && !trigger?.mayPublishUnderGrant;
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
  // The id is deterministic, since the same call comes here again after a crash, or when a job's model repeats it.
  const place = isJob ? [] : [steps.findLastIndex(({ role }) => role === "assistant"), call.id];
  const id = `a_${hash("approval", run.id, ...place, fingerprint).slice(0, 12)}`;
  const now = Date.now();
  db.delete(approvals)
    .where(lt(approvals.expiresAt, now - APPROVAL_TTL_MS))
    .run();
  // A turn's approvals are sorted by this time, and the clock may not advance between them.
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

/** The job whose grants apply to a call. It is empty for a turn that a person started. */
function findGrantJob(db: Database, { run, job }: Delegator): string {
  const resumed = db.select({ job: approvals.job }).from(approvals).where(eq(approvals.resumedIn, run)).get();
  return resumed?.job ?? job;
}

function canApproveIn(actor: Actor, conversation: Conversation): boolean {
  return (findChannel(actor, conversation) ?? findRunKind(actor, conversation))?.approves === true;
}

const MAY_REPEAT = "I acted on this message in an earlier answer, so this may do something twice.";

/**
 * A retry could repeat an earlier action with other arguments or another tool. Only the user can tell, so they are
 * asked.
 */
export function reasonAfterEarlierTry({ run }: ToolContext, { effect }: ActorTool): string | undefined {
  return run.setup?.done?.length && effect !== "read" ? MAY_REPEAT : undefined;
}
