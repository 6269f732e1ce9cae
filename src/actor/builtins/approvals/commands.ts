import { bulletList, inlineCode } from "../../../platform/markdown.ts";
import {
  type Approval,
  findApproval,
  isApprovalPending,
  listRunApprovals,
  pendingApprovals,
} from "../../approvals/approvals.ts";
import { buildApprovalButtons } from "../../approvals/buttons.ts";
import { commandUsageError } from "../../commands/command.ts";
import { readConversation } from "../../conversations/conversations.ts";
import { type ApprovalDecision, decideApprovals } from "../../inbox/approval-answers.ts";
import type { Command, CommandAnswer, CommandContext } from "../../interfaces/command.ts";

const LISTED = 3;

export const approve: Command = {
  name: "approve",
  usage: "[id] [all or only] [always]",
  summary: "Allow the calls that are waiting, once or from now on",
  access: "private",
  run(context, words) {
    const [, id, extent, always] =
      /^(a_\w+)?\s*(all|only)?\s*(always)?$/.exec(words.toLowerCase()) ?? refuse(approve);
    if (extent === "only" && !id) refuse(approve);
    return answer(context, id, extent, always ? "always" : "once");
  },
};

export const deny: Command = {
  name: "deny",
  usage: "[id] [all]",
  summary: "Refuse the calls that are waiting",
  access: "private",
  run(context, words) {
    const [, id, extent] = /^(a_\w+)?\s*(all)?$/.exec(words.toLowerCase()) ?? refuse(deny);
    return answer(context, id, extent, "deny");
  },
};

/**
 * `all` gives the calls that wait together with that one the same answer, and `only` denies them. Without an id, only
 * the calls of a sole request in this conversation can be meant.
 */
function answer(
  context: CommandContext,
  given: string | undefined,
  extent: string | undefined,
  decision: ApprovalDecision["decision"],
): CommandAnswer {
  const { actor, conversation } = context;
  const { db } = actor;
  const pending = pendingApprovals(db);
  const here = pending.filter(({ conversation: key }) =>
    [key, readConversation(db, key).setup?.home?.conversation].includes(conversation.key),
  );
  const id = given ?? (new Set(here.map(({ run }) => run)).size === 1 ? here.at(-1)?.id : undefined);
  if (!id)
    return pending.length > 0 ? which(here.length > 0 ? here : pending) : "No call is waiting for approval.";

  const waiting = (): Approval[] =>
    listRunApprovals(db, findApproval(db, id)?.run ?? "").filter(isApprovalPending);
  const others = extent || !given ? waiting().filter((other) => other.id !== id) : [];
  const decided = decideApprovals(actor, [
    { id, decision },
    ...others.map((other) => ({ id: other.id, decision: extent === "only" ? "deny" : decision }) as const),
  ]);
  const text = report(decided, decision);
  const rest = waiting();
  if (rest.length === 0) return text;
  return {
    text: `${text} I will go on once the rest is answered:\n\n${listCalls(rest)}`,
    choices: buildApprovalButtons(rest),
  };
}

function report(decided: readonly Approval[], decision: ApprovalDecision["decision"]): string {
  const outcomes = Map.groupBy(decided, ({ state, grantable }) =>
    state === "denied" ? "denied" : decision === "always" && grantable ? "granted" : "approved",
  );
  return Array.from(outcomes, ([outcome, calls]) => {
    const tools = calls.map(({ tool }) => tool).join(", ");
    return outcome === "denied"
      ? `Denied ${tools}.`
      : `Approved ${tools}${outcome === "granted" ? ", from now on" : ""}.`;
  }).join(" ");
}

function which(pending: Approval[]): CommandAnswer {
  const shown = pending.slice(0, LISTED);
  const more = pending.length > LISTED ? `\n\nAnother ${pending.length - LISTED} wait behind these.` : "";
  const choices = shown.flatMap((approval) =>
    buildApprovalButtons([approval]).map(({ label, command }) => ({
      label: shown.length > 1 ? `${label} ${approval.tool} (${approval.id})` : label,
      command,
    })),
  );
  return { text: `Which one?\n\n${listCalls(shown)}${more}`, choices };
}

function listCalls(approvals: readonly Approval[]): string {
  return bulletList(approvals.map(({ id, tool, call }) => `${id}: ${tool} ${inlineCode(call.arguments)}`));
}

function refuse(command: Command): never {
  throw commandUsageError(command);
}
