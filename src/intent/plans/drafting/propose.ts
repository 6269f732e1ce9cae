// What becomes of a draft: questions, a proposal, or a change to a plan that is running.
import { z } from "zod";
import { type Actor, tool } from "../../../actor/index.ts";
import { joinParagraphs } from "../../../platform/index.ts";
import { activatePlan, failPlan } from "../../executor/run-control.ts";
import { DRAFT_TOOL, parseNodeAddress } from "../../executor/turns.ts";
import type { PlanDocument } from "../document/document.ts";
import { materialChanges } from "../document/materiality.ts";
import { postPlanNotice, postPlanStatus } from "../report.ts";
import {
  DRAFT,
  documentAt,
  findNode,
  type Plan,
  readPlanDocument,
  requirePlan,
  saveNode,
  signMove,
  updatePlan,
} from "../store.ts";
import { formatQuestions } from "../wording.ts";
import type { PlanDraft } from "./draft.ts";

export const draftTool = tool({
  name: DRAFT_TOOL,
  description: "Draft the plan.",
  parameters: z.object({}),
  effect: "write",
  visible: () => true,
  repeatable: true,
  essential: true,
  async run(context) {
    const { actor, signal } = context;
    const { db } = actor;
    const { plan: id, attempt } = parseNodeAddress(context.conversation);
    const row = findNode(db, id, DRAFT);
    if (row?.state !== "running" || row.attempt !== attempt) return "Drafted.";
    const { draft } = await import("./draft.ts");
    const made = await draft(context, requirePlan(db, id));
    signal.throwIfAborted();
    db.transaction(() => {
      saveNode(db, id, DRAFT, { state: "done" });
      propose(actor, requirePlan(db, id), made);
    });
    return "Drafted.";
  },
});

/** A plan that has a document keeps it. If it is running it stays halted, since the user wanted something else. */
export function draftFailed(actor: Actor, plan: Plan, reason: string): void {
  saveNode(actor.db, plan.id, DRAFT, { state: "done" });
  if (plan.document === null) {
    failPlan(actor, plan, `It could not be drafted, so nothing was run. ${reason}`);
    return;
  }
  const note = `The correction could not be made. ${reason}`;
  postPlanStatus(
    actor,
    plan.state === "clarifying"
      ? signMove(actor, plan, { to: "proposed", by: "dormouse" }, { note })
      : updatePlan(actor.db, plan, { note }),
  );
}

function propose(actor: Actor, before: Plan, made: PlanDraft): void {
  const { db } = actor;
  const by = "dormouse";
  const plan = updatePlan(db, before, { request: { ...before.request, skill: made.skill } });
  if ("questions" in made) {
    const { questions } = made;
    // What is proposed here is the intent with its gaps. It has no hash, so it cannot be accepted.
    if (plan.state === "drafting")
      signMove(actor, signMove(actor, plan, { to: "proposed", by }), { to: "clarifying", by });
    const { text, choices } = formatQuestions(updatePlan(db, plan, { questions }), questions);
    postPlanNotice(actor, plan, {
      text: joinParagraphs(`For the plan ${plan.id}, I need to know:`, text),
      choices,
    });
  } else if (plan.state === "executing") postPlanStatus(actor, amend(actor, plan, made.document));
  else postPlanStatus(actor, signMove(actor, plan, { to: "proposed", by, document: made.document }));
}

function amend(actor: Actor, plan: Plan, document: PlanDocument): Plan {
  const { db } = actor;
  const inForce = readPlanDocument(db, plan);
  const signing = { to: "executing", by: "dormouse", document } as const;
  const note = "It has changed, and goes on only if you accept it again.";
  const offer = (): Plan => signMove(actor, plan, { ...signing, act: "amendment" }, { note });
  // Compared with the plan in force too, or a call that had been dropped could come back without the owner's consent.
  const isMaterial = [documentAt(db, plan.accepted) ?? inForce, inForce].some(
    (earlier) => materialChanges(earlier, document).length > 0,
  );
  if (isMaterial || plan.amendment !== null) return offer();
  // The model may have ignored the correction. Continuing would then do what the user has just objected to.
  if (serialiseSubstance(document) === serialiseSubstance(inForce))
    return updatePlan(db, plan, { note: "The correction changed nothing in it." });
  // Every step and sub-agent is told a correction's words as the user's.
  if (plan.request.rounds.slice(inForce.rounds).some(({ relayed }) => relayed)) return offer();
  return activatePlan(actor, signMove(actor, plan, { ...signing, act: "revision" }), inForce);
}

function serialiseSubstance({ root, nodes, budget, intent }: PlanDocument): string {
  return JSON.stringify([root, nodes.map((node) => ({ ...node, title: "" })), budget, intent.deadline]);
}
