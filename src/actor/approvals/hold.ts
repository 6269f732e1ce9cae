// The check before every tool call: it runs, or it is stored until the owner approves it.

import type { ToolOutput } from "../../agent/tool.ts";
import type { ToolCall } from "../../agent/transcript.ts";
import { hash } from "../../platform/hash.ts";
import { getDelegator } from "../audience/parent-turns.ts";
import { type Conversation, readConversation } from "../conversations/conversations.ts";
import type { Actor } from "../interfaces/actor.ts";
import { findChannel } from "../interfaces/channel.ts";
import { findRunKind } from "../interfaces/run-kind.ts";
import type { ActorTool, ToolContext } from "../interfaces/tool.ts";
import { reasonAfterRestore } from "./after-restore.ts";
import { approvalFor, findResumedApproval, requestApproval } from "./approvals.ts";
import { describeCall } from "./buttons.ts";
import { isChangeListFull } from "./changes.ts";
import { isGranted } from "./grants.ts";

const MAY_REPEAT = "I acted on this message in an earlier answer, so this may do something twice.";

interface CallFacts {
  /** Text from outside is in the window, so the model may be following someone else's orders. */
  tainted: boolean;
  /** Outside text may have dictated the call, and it sends a query, or goes to an address that the user did not give. */
  mayExfiltrate: boolean;
  /** The turn is tainted, and the call would change something that is not listed under the answer, with Undo. */
  unlisted: boolean;
}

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
  const mayExfiltrate = destination?.chosen === false && context.steered();
  const reason = toolReason ?? reasonForApproval(tool, { tainted, mayExfiltrate, unlisted });
  if (!reason) return undefined;

  const fingerprint = hash("call", call.name, call.arguments, tool.version ?? "");
  if (approvalFor(context, call)?.hash === fingerprint) return undefined;
  const asker = getDelegator(context);
  const grant = {
    tool: tool.name,
    destination: destination?.name ?? "",
    version: tool.version ?? "",
    // It is empty for a turn that a person started.
    job: findResumedApproval(db, asker.run)?.job ?? asker.job,
  };
  // In a tainted turn no grant covers these calls, or outside text could make them without the user noticing. An MCP
  // server's tools can never offer Undo, so their grants still apply.
  const isOwn = tool.ownName === undefined;
  const isExposed =
    tainted && ((unlisted && isOwn) || exposure !== undefined || tool.ungrantable === "when-tainted");
  const askedIn = readConversation(db, asker.conversation);
  const { setup } = askedIn;
  const trigger = actor.triggers.find(({ cause }) => cause === setup?.cause);
  const mustAskToPublish = exposure !== undefined && !trigger?.mayPublishUnderGrant;
  const grantable =
    tool.ungrantable !== true && !isExposed && !mustAskToPublish && !mayRepeat && !setup?.outdated;
  if (context.private && grantable && isGranted(db, grant)) return undefined;
  if (!context.private || !canApproveIn(actor, askedIn)) {
    return {
      failed: true,
      text: `Error: this call needs the owner's approval, which cannot be given from here. ${reason}`,
    };
  }

  const isJob = setup?.job !== undefined;
  // The id is deterministic, since the same call comes here again after a crash, or when a job's model repeats it.
  const place = isJob ? [] : [steps.findLastIndex(({ role }) => role === "assistant"), call.id];
  const id = `a_${hash("approval", run.id, ...place, fingerprint).slice(0, 12)}`;
  requestApproval(actor, {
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
    untrusted: tainted,
  });
  const text = `Not run: it is waiting for the user's approval (${id}). Do not call it again.`;
  if (isJob)
    return { held: true, text: `${text} Do the rest, report what you have, and say what is missing.` };
  const ask = `I need your approval to call ${describeCall({ ...grant, reason })}`;
  return { held: true, text, ask };
}

/** Why the owner has to approve a call, unless a grant of theirs covers it. Undefined for ordinary use. */
function reasonForApproval(tool: ActorTool, call: CallFacts): string | undefined {
  const { effect = "external" } = tool;
  if (effect === "external") return "It acts outside Dormouse.";
  if (effect === "destructive" && (call.tainted || !tool.selfConfirms)) return "It cannot be undone.";
  if (call.mayExfiltrate)
    return "I have read text from outside, and you did not choose what this sends, or where.";
  if (call.unlisted) return "I have read text from outside, and could not offer Undo for this.";
  return undefined;
}

function canApproveIn(actor: Actor, conversation: Conversation): boolean {
  return (findChannel(actor, conversation) ?? findRunKind(actor, conversation))?.approves === true;
}

/** A retry could repeat an earlier action with other arguments or another tool. Only the user can tell. */
function reasonAfterEarlierTry({ run }: ToolContext, { effect }: ActorTool): string | undefined {
  return run.setup?.done?.length && effect !== "read" ? MAY_REPEAT : undefined;
}
