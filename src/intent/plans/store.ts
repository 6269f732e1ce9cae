import { and, desc, eq, sql } from "drizzle-orm";
import { type Actor, deriveAccountKey } from "../../actor/index.ts";
import { commitChange, contentsAbout, readRecord } from "../../cortex/index.ts";
import { type Database, UserError } from "../../platform/index.ts";
import type { PlanDocument } from "./document/document.ts";
import { type Envelope, hashOfPlan, type Signer, signerFrom } from "./envelope.ts";
import { checkTransition, type Transition } from "./lifecycle.ts";
import { planNodes, plans } from "./tables.ts";

export type Plan = typeof plans.$inferSelect;
export type NodeRow = typeof planNodes.$inferSelect;
export type NodeRows = ReadonlyMap<string, NodeRow>;
export type NodeChanges = Partial<NodeRow> & Pick<NodeRow, "state">;

/** Dormouse's own turns, which are kept like nodes. No model's id can be one of these. */
export const DRAFT = "#draft";
export const CHECK = "#check";

const LISTED = 200;
/** Spelled out, since SQLite uses a partial index only for a query that repeats its condition. */
const IS_OPEN = sql`state NOT IN ('completed', 'failed', 'cancelled')`;

export function findPlan(db: Database, id: string): Plan | undefined {
  return db.select().from(plans).where(eq(plans.id, id)).get();
}

export function requirePlan(db: Database, id: string): Plan {
  const plan = findPlan(db, id);
  if (!plan) throw new UserError("not_found", `There is no plan "${id}".`);
  return plan;
}

export function latestPlans(db: Database, limit = LISTED): Plan[] {
  return db.select().from(plans).orderBy(desc(plans.at)).limit(limit).all();
}

export function openPlans(db: Database): Plan[] {
  return db.select().from(plans).where(IS_OPEN).orderBy(desc(plans.at)).all();
}

export function updatePlan(db: Database, { id }: Pick<Plan, "id">, changes: Partial<Plan>): Plan {
  return db.update(plans).set(changes).where(eq(plans.id, id)).returning().get();
}

export function documentAt(db: Database, seq: number | null): PlanDocument | undefined {
  const body = seq && readRecord(db, seq).payload?.body;
  return body ? (JSON.parse(body) as { document: PlanDocument }).document : undefined;
}

/** Of a plan that has been proposed. */
export function readPlanDocument(db: Database, plan: Plan): PlanDocument {
  const document = documentAt(db, plan.document);
  if (!document) throw new UserError("conflict", `${plan.id} has not been drafted yet.`);
  return document;
}

function hashAt(db: Database, seq: number | null): string | null {
  const document = documentAt(db, seq);
  return document ? hashOfPlan(document) : null;
}

export function listEnvelopes(db: Database, plan: string, last?: number): Envelope[] {
  return contentsAbout<{ envelope: Envelope }>(db, plan, "envelope", last).map(({ envelope }) => envelope);
}

/** The key is derived when it is needed and never stored, so no export or backup holds it. */
export function getSigner(actor: Actor): Signer {
  return signerFrom(deriveAccountKey(actor, "plan signing"));
}

type Signing = Pick<Transition, "to" | "by"> & Partial<Transition> & { document?: PlanDocument };

/** The one way that a plan's state or document changes. Call it in a transaction. */
export function signMove(actor: Actor, plan: Plan, signing: Signing, changes: Partial<Plan> = {}): Plan {
  const { db } = actor;
  const { document, act = "transition", to, by } = signing;
  const [last] = listEnvelopes(db, plan.id, 1);
  const standing = {
    state: last?.to ?? null,
    hash: hashAt(db, plan.document),
    offered: hashAt(db, plan.amendment),
  };
  const move = { act, to, by, hash: document ? hashOfPlan(document) : (signing.hash ?? standing.hash) };
  const objection = checkTransition(move, standing);
  if (objection) throw new UserError("conflict", `${plan.id} is ${plan.state}, and this ${objection}.`);
  const envelope = getSigner(actor).sign({
    plan: plan.id,
    ...move,
    from: standing.state,
    previous: last?.signature ?? null,
    at: new Date().toISOString(),
  });
  const { seq } = commitChange(db, plan.id, { kind: "envelope", content: { envelope, document } });
  const named = document && (act === "amendment" ? { amendment: seq } : { document: seq });
  return updatePlan(db, plan, { state: to, ...named, ...changes });
}

export function readNodes(db: Database, plan: string): Map<string, NodeRow> {
  const rows = db.select().from(planNodes).where(eq(planNodes.plan, plan)).all();
  return new Map(rows.map((row) => [row.id, row]));
}

export function findNode(db: Database, plan: string, id: string): NodeRow | undefined {
  return db
    .select()
    .from(planNodes)
    .where(and(eq(planNodes.plan, plan), eq(planNodes.id, id)))
    .get();
}

export function saveNode(db: Database, plan: string, id: string, changes: NodeChanges): NodeRow {
  return db
    .insert(planNodes)
    .values({ plan, id, ...changes })
    .onConflictDoUpdate({ target: [planNodes.plan, planNodes.id], set: changes })
    .returning()
    .get();
}

export function isFinished(row: NodeRow | undefined): boolean {
  return row?.state === "done" || row?.state === "skipped";
}
