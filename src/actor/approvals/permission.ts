import type { Tool } from "../../agent/tool.ts";

export interface CallFacts {
  effect: Tool<never>["effect"];
  /** Text from outside is in the window, so the model may be following someone else's orders. */
  tainted: boolean;
  /** Outside text may have dictated the call, and it sends a query, or goes to an address that the user did not give. */
  mayExfiltrate: boolean;
  /** The tool asks the user itself before it does anything sweeping. */
  selfConfirms: boolean;
  /** The tool's own reason for asking. */
  approvalReason: string | undefined;
  /** It would change something that is not listed under the answer, with Undo. */
  unlisted: boolean;
}

/** Why the owner has to approve a call, unless a grant of theirs covers it. Undefined for ordinary use. */
export function reasonForApproval(call: CallFacts): string | undefined {
  const { effect = "external", tainted } = call;
  if (call.approvalReason) return call.approvalReason;
  if (effect === "external") return "It acts outside Dormouse.";
  if (effect === "destructive" && (tainted || !call.selfConfirms)) return "It cannot be undone.";
  if (call.mayExfiltrate)
    return "I have read text from outside, and you did not choose what this sends, or where.";
  if (tainted && call.unlisted) return "I have read text from outside, and could not offer Undo for this.";
  return undefined;
}
