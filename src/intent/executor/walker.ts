// Looks at how far a plan has got, and starts what is next. It never waits, so a plan that does costs nothing.
import type { Actor } from "../../actor/index.ts";
import { isRebuilding } from "../../cortex/index.ts";
import { type Job, joinParagraphs, RetryLater, UserError } from "../../platform/index.ts";
import { getLeaves, type PlanLeaf } from "../plans/document/outline.ts";
import { MissingPart } from "../plans/document/references.ts";
import { draftFailed } from "../plans/drafting/propose.ts";
import { isPlanOpen } from "../plans/lifecycle.ts";
import { postPlanNews, postPlanStatus } from "../plans/report.ts";
import {
  CHECK,
  DRAFT,
  findPlan,
  isFinished,
  type NodeChanges,
  type NodeRow,
  type Plan,
  readNodes,
  readPlanDocument,
  saveNode,
  updatePlan,
} from "../plans/store.ts";
import { describeUnconfirmed, formatNodeTitle } from "../plans/wording.ts";
import { modeFor, remedyFor } from "./failures.ts";
import { askAtGate, startLeaf, type Walk } from "./nodes.ts";
import { conclude } from "./outcome.ts";
import { closePlan, DEADLINE_JOB, failPlan, retryLane } from "./run-control.ts";
import { CHECK_TOOL, DRAFT_TOOL, startCall, WALK_JOB, walkSoon } from "./turns.ts";

const MAX_AT_ONCE = 6;
const RETRY_MS = 1000;

export const walkJob = jobOnPlan(WALK_JOB, (actor, plan) => {
  const rows = readNodes(actor.db, plan.id);
  const draft = rows.get(DRAFT);
  if (rows.values().some(({ state, mishap }) => state === "stumbled" && mishap === "cancelled_by_user")) {
    const cancelled = closePlan(actor, plan, { to: "cancelled", by: "owner" }, "You stopped it.");
    const text = describeUnconfirmed(actor.db, plan);
    postPlanNews(actor, cancelled, "is cancelled, since you stopped it.", { text });
  } else if (!draft) startCall(actor, plan, DRAFT, { name: DRAFT_TOOL });
  else if (draft.state === "stumbled") draftFailed(actor, plan, draft.output);
  else if (plan.state === "executing" && !plan.halted)
    advance({ actor, plan, document: readPlanDocument(actor.db, plan), rows });
});

export const deadlineJob = jobOnPlan(DEADLINE_JOB, (actor, plan) => {
  const { action, suggest = "" } = modeFor(readPlanDocument(actor.db, plan), "timeout") ?? {};
  const note = `Its deadline has passed. ${suggest}`.trim();
  if (action === "gate") postPlanStatus(actor, updatePlan(actor.db, plan, { halted: true, note }));
  else failPlan(actor, plan, note);
});

/** Each runs in one transaction, so that a crash repeats all of it or none. */
function jobOnPlan(name: string, work: (actor: Actor, plan: Plan) => void): Job<Actor> {
  return {
    name,
    run(actor, id) {
      const plan = findPlan(actor.db, id);
      if (!plan || !isPlanOpen(plan.state)) return;
      if (isRebuilding(actor.db)) throw new RetryLater(0);
      actor.db.transaction(() => work(actor, plan));
    },
  };
}

function advance(walk: Walk): void {
  const { actor, plan, document, rows } = walk;
  for (const row of rows.values()) if (row.state === "stumbled" && !recover(walk, row)) return;

  const left = getLeaves(document).filter(({ leaf }) => !isFinished(rows.get(leaf.id)));
  const isPending = (id: string): boolean => (rows.get(id)?.state ?? "pending") === "pending";
  if (left.length === 0) {
    if (document.intent.frame.criteria.length === 0 || isFinished(rows.get(CHECK))) conclude(walk);
    else if (isPending(CHECK)) startCall(actor, plan, CHECK, { name: CHECK_TOOL });
    return;
  }

  const ready = left
    .filter(({ leaf, after }) => isPending(leaf.id) && after.values().every((id) => isFinished(rows.get(id))))
    .map(({ leaf }) => ({ leaf, due: rows.get(leaf.id)?.due ?? 0 }));
  const now = Date.now();
  const room = MAX_AT_ONCE - [...rows.values()].filter(({ state }) => state === "running").length;
  for (const { leaf } of ready.filter(({ due }) => due <= now).slice(0, Math.max(0, room))) start(walk, leaf);
  const next = Math.min(...ready.map(({ due }) => due).filter((due) => due > now));
  if (next < Infinity) actor.agenda.schedule({ lane: retryLane(plan.id), job: WALK_JOB, ref: plan.id }, next);
}

function start(walk: Walk, leaf: PlanLeaf): void {
  const { actor, plan } = walk;
  try {
    actor.db.transaction(() => startLeaf(walk, leaf));
    // A gate does not count against the nodes that run at once. It starts no turn, so nothing else would trigger the
    // next walk.
    if (leaf.kind === "gate") walkSoon(actor, plan.id);
  } catch (error) {
    if (!(error instanceof MissingPart || error instanceof UserError)) throw error;
    const output = error.message;
    saveNode(actor.db, plan.id, leaf.id, { state: "stumbled", mishap: "unknown_information", output });
    walkSoon(actor, plan.id);
  }
}

/** Handles a failed node. Returns false if the plan ends because of it. */
function recover(walk: Walk, row: NodeRow): boolean {
  const { actor, plan, document, rows } = walk;
  const { action, suggest = "" } = remedyFor(document, row);
  const output = joinParagraphs(row.output, suggest);
  if (action === "fail") {
    failPlan(actor, plan, `${formatNodeTitle(document, row.id)} did not work. ${output}`);
    return false;
  }
  const due = Date.now() + RETRY_MS * row.attempt ** 2;
  const changes: NodeChanges = action === "gate" ? { state: "held", output } : { state: "pending", due };
  const changed = saveNode(actor.db, plan.id, row.id, changes);
  rows.set(row.id, changed);
  if (action === "gate") askAtGate(walk, changed);
  return true;
}
