import type { Actor } from "../../actor/interfaces/actor.ts";
import { post } from "../../actor/outbox/outbox.ts";
import { shortId } from "../../platform/hash.ts";
import { noteDrewOn } from "../../cortex/messages/messages.ts";
import { documentAt, nodesOf, type Plan } from "./store.ts";
import { describe, type Said } from "./wording.ts";

/** Posts to the plan's conversation, or to a private one if others can read that now. Call it in a transaction. */
export function tell(
  actor: Actor,
  plan: Plan,
  { text, choices = [], id = shortId(plan.id) }: Partial<Said> & { text: string; id?: string },
): void {
  const { db } = actor;
  const untrusted =
    plan.untrusted ||
    nodesOf(db, plan.id)
      .values()
      .some((row) => row.untrusted);
  const seq = post(actor, {
    id,
    role: "assistant",
    text,
    choices,
    conversation: plan.origin,
    scope: "owner",
    run: null,
    job: plan.id,
    untrusted,
  });
  const cited = [plan.document, plan.amendment].flatMap((at) => documentAt(db, at)?.intent.references ?? []);
  if (cited.length > 0) noteDrewOn(db, seq, [...new Set(cited.map(({ memory }) => memory))]);
}

export function tellStanding(actor: Actor, plan: Plan): void {
  tell(actor, plan, describe(actor.db, plan, nodesOf(actor.db, plan.id)));
}
