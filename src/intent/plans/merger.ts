// Plans follow an account that is linked to another. Their envelopes are written anew into its journal, with the
// signatures that they had, and later ones are signed with the new account's key.
import { and, eq, gt } from "drizzle-orm";
import type { Merger } from "../../actor/index.ts";
import { commitChange, type JournalContents, journal, payloads } from "../../cortex/index.ts";
import { armDeadline } from "../executor/run-control.ts";
import { walkSoon } from "../executor/turns.ts";
import { isPlanOpen } from "./lifecycle.ts";
import { type NodeRow, type Plan, readNodes, readPlanDocument } from "./store.ts";
import { planNodes, plans } from "./tables.ts";

const AT_ONCE = 5;
const APPROVAL_LEFT = {
  state: "stumbled",
  mishap: "not_approved",
  output: "It was waiting for an approval when your accounts were linked.",
} as const;

interface Packed {
  key: string;
  plan: Plan;
  nodes: NodeRow[];
  envelopes: { seq: number; body: string }[];
}

export const planMerger: Merger<Packed> = {
  name: "plans",
  export: ({ db }, after = "") =>
    db
      .select()
      .from(plans)
      .where(gt(plans.id, after))
      .orderBy(plans.id)
      .limit(AT_ONCE)
      .all()
      .map((plan) => ({
        key: plan.id,
        plan,
        nodes: [...readNodes(db, plan.id).values()],
        envelopes: db
          .select({ seq: journal.seq, body: payloads.body })
          .from(journal)
          .innerJoin(payloads, eq(payloads.seq, journal.seq))
          .where(and(eq(journal.subject, plan.id), eq(journal.kind, "envelope")))
          .orderBy(journal.seq)
          .all(),
      })),
  import(actor, { plan, nodes, envelopes }, move) {
    const { db } = actor;
    const entries = new Map<number | null, number>();
    for (const { seq, body } of envelopes) {
      const content = JSON.parse(body) as JournalContents["envelope"];
      entries.set(seq, commitChange(db, plan.id, { kind: "envelope", content }).seq);
    }
    const moved = db
      .insert(plans)
      .values({
        ...plan,
        origin: move.findNewKey("conversation", plan.origin) as number,
        source: plan.source && move.findNewKey("message", plan.source),
        document: entries.get(plan.document),
        accepted: entries.get(plan.accepted),
        amendment: entries.get(plan.amendment),
      })
      .returning()
      .get();
    for (const node of nodes)
      db.insert(planNodes)
        .values({ ...node, ...(node.state === "approving" && APPROVAL_LEFT) })
        .run();
    if (moved.imported || !isPlanOpen(moved.state)) return;
    if (moved.state === "executing") armDeadline(actor, moved.id, readPlanDocument(db, moved));
    walkSoon(actor, moved.id);
  },
};
