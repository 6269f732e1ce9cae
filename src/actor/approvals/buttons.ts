// How a call that waits for approval is shown to the owner.

import type { ToolCall } from "../../agent/transcript.ts";
import type { Choice } from "../../cortex/messages/messages.ts";
import type { Database } from "../../platform/db/database.ts";
import { type Approval, findApproval, isApprovalPending, listRunApprovals } from "./approvals.ts";

/** With more calls than this, their buttons would not fit under a message on Matrix. */
const MAX_OFFERED_SINGLY = 5;

export function describeCall(held: Pick<Approval, "tool" | "destination" | "reason">): string {
  const { tool, destination, reason } = held;
  return `${tool}${destination && ` on ${destination}`}. ${reason}`;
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

/** JSON has no line that starts with backticks, so the arguments cannot close the code fence. */
function quoteCall({ name, arguments: json }: ToolCall): string {
  return `\`\`\`json\n${name} ${escapeInvisible(json)}\n\`\`\``;
}

/** Escapes the characters that are invisible or reorder text, so that the owner sees exactly what they approve. */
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
