// Setting a plan going, and ending it.
import { type Actor, openRuns, stopTurn, withdrawApprovals } from "../../actor/index.ts";
import { attestWork } from "../../cortex/index.ts";
import { joinParagraphs } from "../../platform/index.ts";
import { isAlike } from "../plans/document/check.ts";
import type { PlanDocument } from "../plans/document/document.ts";
import { isLeaf, nodesById, type PlanLeaf } from "../plans/document/outline.ts";
import type { Transition } from "../plans/lifecycle.ts";
import { postPlanNews } from "../plans/report.ts";
import { type Plan, readNodes, readPlanDocument, saveNode, signMove, updatePlan } from "../plans/store.ts";
import { describeUnconfirmed } from "../plans/wording.ts";
import { onlyReads } from "./failures.ts";
import { listPlanTurns, walkSoon } from "./turns.ts";

export const DEADLINE_JOB = "plan-deadline";

const STARTS_OVER = "It ran out of tokens, and trying again starts it from the beginning.";

/** Once a plan's document is one that may run. A node that differs from the document `before` starts afresh. */
export function activatePlan(actor: Actor, plan: Plan, before: PlanDocument): Plan {
  const { db } = actor;
  const document = readPlanDocument(db, plan);
  const [rows, nodes] = [readNodes(db, plan.id), nodesById(document)];
  for (const leaf of before.nodes.filter(isLeaf)) {
    const row = rows.get(leaf.id);
    if (!row) continue;
    const hasMore = row.state === "held" && row.mishap === "out_of_budget" && document.budget > before.budget;
    if (!isAlike(leaf, nodes.get(leaf.id) as PlanLeaf | undefined) || (hasMore && onlyReads(document, leaf)))
      saveNode(db, plan.id, leaf.id, { state: "pending", output: "", due: null });
    else if (hasMore) saveNode(db, plan.id, leaf.id, { state: "stumbled", output: STARTS_OVER });
  }
  armDeadline(actor, plan.id, document);
  walkSoon(actor, plan.id);
  return updatePlan(db, plan, { halted: false, amendment: null, questions: null, note: null });
}

export function armDeadline({ agenda }: Actor, plan: string, { intent }: PlanDocument): void {
  const deadline = Date.parse(intent.deadline ?? "");
  if (deadline > Date.now())
    agenda.schedule({ lane: deadlineLane(plan), job: DEADLINE_JOB, ref: plan }, deadline);
  else agenda.cancel(deadlineLane(plan));
}

export function closePlan(actor: Actor, plan: Plan, move: Pick<Transition, "to" | "by">, note: string): Plan {
  const { db } = actor;
  return db.transaction(() => {
    signMove(actor, plan, move, { halted: false, amendment: null, questions: null });
    // First, so that each turn's ending says whether it was in the middle of a call.
    stopWork(actor, plan.id);
    for (const row of readNodes(db, plan.id).values()) {
      const isCut =
        row.mishap === "cancelled_by_user" || ["running", "approving", "asking"].includes(row.state);
      if (isCut) saveNode(db, plan.id, row.id, { state: "stopped" });
      else if (row.state === "held" || row.state === "stumbled")
        saveNode(db, plan.id, row.id, { state: "failed" });
    }
    if (plan.state === "executing" && move.to !== "cancelled") {
      const cited = readPlanDocument(db, plan).intent.references.map(({ memory }) => memory);
      const outcome = move.to === "completed" ? "completed" : "failed";
      // Under a subject of its own, so that what was learnt outlasts the plan.
      attestWork(db, { run: `outcome:${plan.id}`, outcome }, [...new Set(cited)]);
    }
    return updatePlan(db, plan, { note: joinParagraphs(note, describeUnconfirmed(db, plan)) });
  });
}

export function failPlan(actor: Actor, plan: Plan, reason: string): void {
  const failed = closePlan(actor, plan, { to: "failed", by: "dormouse" }, reason);
  postPlanNews(actor, failed, "failed.", { text: failed.note ?? "" });
}

export function stopWork(actor: Actor, plan: string): void {
  const { db, agenda } = actor;
  const turns = new Set(listPlanTurns(db, plan).map(({ key }) => key));
  withdrawApprovals(actor, ({ conversation }) => turns.has(conversation));
  for (const { id, conversation } of openRuns(db)) if (turns.has(conversation)) stopTurn(actor, id);
  agenda.cancel(deadlineLane(plan));
  agenda.cancel(retryLane(plan));
}

export function retryLane(plan: string): string {
  return `plan-retry:${plan}`;
}

function deadlineLane(plan: string): string {
  return `plan-deadline:${plan}`;
}
