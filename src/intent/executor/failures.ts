import type { PlanDocument } from "../plans/document/document.ts";
import { getNodeTools, nodesById, type PlanNode } from "../plans/document/outline.ts";
import type { NodeRow } from "../plans/store.ts";
import type { FailureMode } from "../script/skill.ts";

const MAX_ATTEMPTS = 3;

/** What to do about a node that did not work, by the skill's failure modes. */
export function remedyFor(
  document: Pick<PlanDocument, "nodes" | "skill" | "reading">,
  { id, mishap, attempt }: Pick<NodeRow, "id" | "mishap" | "attempt">,
): Pick<FailureMode, "action" | "suggest"> {
  const node = nodesById(document).get(id);
  // Only the owner can know what became of an interrupted call, or mean to refuse one.
  if (!node || mishap === "outcome_unknown" || mishap === "not_approved") return { action: "gate" };
  const isPassing = mishap === "tool_failure" || mishap === "external_failure";
  const { action, suggest } = modeFor(document, mishap) ??
    (mishap === "tool_failure" ? modeFor(document, "external_failure") : undefined) ?? { action: "fail" };
  if (action !== "retry") return { action, suggest };
  if (!isPassing || attempt >= MAX_ATTEMPTS) return { action: "fail", suggest };
  // A call that reports an error may still have had its effect.
  return { action: onlyReads(document, node) ? "retry" : "gate", suggest };
}

/** Whether a node only reads. Only such a node is retried without asking the owner. */
export function onlyReads({ reading }: Pick<PlanDocument, "reading">, node: PlanNode): boolean {
  return getNodeTools(node).every((tool) => reading.includes(tool));
}

export function modeFor(
  { skill }: Pick<PlanDocument, "skill">,
  reason: string | null,
): FailureMode | undefined {
  return skill.failureModes.find((mode) => mode.reason === reason);
}
