import { type Actor, post } from "../../actor/index.ts";
import { joinParagraphs, shortId } from "../../platform/index.ts";
import { documentAt, type Plan, readNodes } from "./store.ts";
import { describePlan, type PlanNotice, readPlanName } from "./wording.ts";

/** Posts to the plan's conversation, or to a private one if others can read that now. Call it in a transaction. */
export function postPlanNotice(
  actor: Actor,
  plan: Plan,
  { text, choices = [], id = shortId(plan.id) }: Partial<PlanNotice> & { text: string; id?: string },
): void {
  const { db } = actor;
  const untrusted =
    plan.untrusted ||
    readNodes(db, plan.id)
      .values()
      .some((row) => row.untrusted);
  const cited = [plan.document, plan.amendment].flatMap((at) => documentAt(db, at)?.intent.references ?? []);
  post(actor, {
    id,
    role: "assistant",
    text,
    choices,
    conversation: plan.origin,
    scope: "owner",
    run: null,
    job: plan.id,
    untrusted,
    drewOn: [...new Set(cited.map(({ memory }) => memory))],
  });
}

/** Posts a sentence that opens with the plan's name and ends with `news`, and then the details. */
export function postPlanNews(actor: Actor, plan: Plan, news: string, details: Partial<PlanNotice>): void {
  const text = joinParagraphs(`${readPlanName(actor.db, plan)} ${news}`, details.text ?? "");
  postPlanNotice(actor, plan, { ...details, text });
}

export function postPlanStatus(actor: Actor, plan: Plan): void {
  postPlanNotice(actor, plan, describePlan(actor.db, plan));
}
