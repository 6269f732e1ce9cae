// What the owner does with a plan. Their agent may only ask for one, answer its questions and correct it.
import {
  type Actor,
  extractUrls,
  findAgent,
  pendingApprovals,
  requireAgent,
  requireStorage,
  turnLane,
  withdrawApprovals,
} from "../../actor/index.ts";
import { DEFAULT_AGENT } from "../../cortex/index.ts";
import { shortId, UserError } from "../../platform/index.ts";
import { activatePlan, closePlan } from "../executor/run-control.ts";
import { DRAFT_TOOL, findNodeTurn, startCall, WALK_JOB, walkSoon } from "../executor/turns.ts";
import { nodesById } from "./document/outline.ts";
import { hashOfPlan } from "./envelope.ts";
import { isPlanOpen, type Party } from "./lifecycle.ts";
import {
  CHECK,
  DRAFT,
  documentAt,
  findNode,
  type NodeChanges,
  type NodeRow,
  openPlans,
  type Plan,
  readNodes,
  readPlanDocument,
  saveNode,
  signMove,
  updatePlan,
} from "./store.ts";
import { type PlanRequest, plans } from "./tables.ts";
import { maySkip, SHORT_HASH } from "./wording.ts";

export const MAX_WORDS = 8000;
const MAX_OPEN = 20;
const MAX_ROUNDS = 20;

const YES = /^(y|yes|ok|okay|go on)[.!]?$/i;
const NO = /^(n|no|stop|cancel)[.!]?$/i;

export interface PlanInput {
  text: string;
  by: Exclude<Party, "dormouse">;
  /** An agent wrote them after reading text from outside. */
  untrusted: boolean;
  /** The addresses in them that the user chose. */
  chosen: string[];
}

export function toOwnerInput(text: string): PlanInput {
  return { text, by: "owner", untrusted: false, chosen: extractUrls(text) };
}

export function requestPlan(
  actor: Actor,
  { origin, source }: Pick<Plan, "origin" | "source">,
  words: PlanInput,
  wanted: Pick<PlanRequest, "skill" | "verb" | "model"> & { agent: string | undefined },
): Plan {
  const { db } = actor;
  const { text: prose, by, untrusted, chosen } = checked(actor, words);
  if (openPlans(db).length >= MAX_OPEN)
    throw new UserError("rate_limited", `${MAX_OPEN} plans are open already. Finish or cancel one.`);
  const named = findAgent(actor, wanted.agent ?? DEFAULT_AGENT);
  // A team has no tools of its own to pin.
  const agent = named && !named.agents ? named : requireAgent(actor);
  const model = wanted.model ?? agent.model;
  const request = { ...wanted, agent: agent.name, model, prose, rounds: [], chosen };
  return db.transaction(() => {
    const id = shortId("p");
    const row = { id, state: "drafting", origin, source, request, untrusted, at: Date.now() } as const;
    const plan = signMove(actor, db.insert(plans).values(row).returning().get(), { to: "drafting", by });
    // Behind the turn that asked, so that the plan follows that turn's reply.
    actor.agenda.enqueue({ lane: turnLane(origin), job: WALK_JOB, ref: plan.id });
    return plan;
  });
}

/** `hash` is that of the plan which the owner was shown, or its start. */
export function acceptPlan(actor: Actor, plan: Plan, hash: string): Plan {
  const { db } = actor;
  const names = (seq: number | null): boolean => {
    const document = documentAt(db, seq);
    return !!document && hash.length >= SHORT_HASH && hashOfPlan(document).startsWith(hash);
  };
  requireSettled(actor, plan);
  if (plan.state === "executing" && !plan.halted && names(plan.accepted)) return plan;
  const offered = plan.state === "proposed" ? plan.document : plan.amendment;
  const document = documentAt(db, offered);
  if (!document) throw new UserError("conflict", `${plan.id} has nothing to accept now.`);
  if (!names(offered))
    throw new UserError(
      "conflict",
      `That hash is not of the plan as it stands. See it with /plan show ${plan.id}.`,
    );
  const { deadline } = document.intent;
  if (deadline && Date.parse(deadline) <= Date.now())
    throw new UserError(
      "expired",
      `The deadline of ${plan.id} has passed. Correct the plan to give it a new one.`,
    );

  const signing = { by: "owner", hash: hashOfPlan(document) } as const;
  const changes = { document: offered, accepted: offered };
  return db.transaction(() => {
    const accepted =
      plan.state === "proposed"
        ? signMove(actor, signMove(actor, plan, { ...signing, to: "accepted" }, changes), {
            to: "executing",
            by: "dormouse",
          })
        : signMove(actor, plan, { ...signing, act: "acceptance", to: "executing" }, changes);
    return activatePlan(actor, accepted, readPlanDocument(db, plan));
  });
}

/** Lets a halted plan go on as it was. */
export function keepPlan(actor: Actor, plan: Plan): Plan {
  requireSettled(actor, plan);
  if (!plan.halted) throw new UserError("conflict", `${plan.id} is not halted.`);
  return actor.db.transaction(() => {
    const document = readPlanDocument(actor.db, plan);
    const request = { ...plan.request, rounds: plan.request.rounds.slice(0, document.rounds) };
    const kept = signMove(actor, plan, { act: "acceptance", to: "executing", by: "owner" }, { request });
    return activatePlan(actor, kept, document);
  });
}

/** Answers the plan's questions if it has some, and otherwise says what to change. Either has it drafted again. */
export function correctPlan(actor: Actor, plan: Plan, words: PlanInput): Plan {
  const { db } = actor;
  const { text: answer, by, untrusted, chosen } = checked(actor, words);
  const { request, questions } = plan;
  requireSettled(actor, plan);
  if (findNode(db, plan.id, CHECK)) throw new UserError("conflict", `All the steps of ${plan.id} have run.`);
  if (request.rounds.length >= MAX_ROUNDS)
    throw new UserError("too_large", `${plan.id} was corrected ${MAX_ROUNDS} times. Ask for a new plan.`);
  return db.transaction(() => {
    if (plan.state === "proposed") signMove(actor, plan, { to: "clarifying", by });
    else withdrawCalls(actor, plan);
    const corrected = updatePlan(db, plan, {
      request: {
        ...request,
        rounds: [...request.rounds, { questions: questions ?? [], answer, relayed: by !== "owner" }],
        chosen: [...request.chosen, ...chosen],
      },
      questions: null,
      note: null,
      halted: plan.state === "executing",
      untrusted: plan.untrusted || untrusted,
    });
    startCall(actor, corrected, DRAFT, { name: DRAFT_TOOL });
    return corrected;
  });
}

/** The owner's answer to a gate, or to a node that did not work. `node` can be left out while only one waits. */
export function answerPlan(actor: Actor, plan: Plan, node: string | undefined, text: string): Plan {
  const { db } = actor;
  if (plan.questions && !node) return correctPlan(actor, plan, toOwnerInput(text));
  checked(actor, toOwnerInput(text));
  requireSettled(actor, plan);
  if (plan.halted)
    throw new UserError("conflict", `${plan.id} is halted. See why with /plan show ${plan.id}.`);
  const waiting = [...readNodes(db, plan.id).values()].filter(
    ({ id, state }) => (state === "asking" || state === "held") && id === (node ?? id),
  );
  const [row, other] = waiting;
  if (!row) throw new UserError("conflict", `${plan.id} is not waiting for that answer.`);
  if (other)
    throw new UserError(
      "invalid",
      `Say which you answer: ${waiting.map(({ id }) => `${plan.id}/${id}`).join(" or ")}.`,
    );
  const changes = answered(actor, plan, row, text);
  if (!changes) return cancelPlan(actor, plan);
  db.transaction(() => {
    saveNode(db, plan.id, row.id, changes);
    walkSoon(actor, plan.id);
  });
  return plan;
}

export function cancelPlan(actor: Actor, plan: Plan): Plan {
  if (plan.state === "cancelled") return plan;
  return closePlan(actor, plan, { to: "cancelled", by: "owner" }, "You cancelled it.");
}

/** Undefined if the owner said no. For a confirmation, anything but a plain yes is a no. */
function answered({ db }: Actor, plan: Plan, row: NodeRow, text: string): NodeChanges | undefined {
  const document = readPlanDocument(db, plan);
  const gate = nodesById(document).get(row.id);
  const isGate = row.state === "asking" && gate?.kind === "gate";
  const done = { state: "done", output: text, links: extractUrls(text), untrusted: false } as const;
  if (isGate && gate.expects === "text") return done;
  if (NO.test(text)) return undefined;
  if (isGate) {
    if (YES.test(text)) return done;
    throw new UserError("invalid", `Answer yes or no, or change the plan with /plan correct ${plan.id}.`);
  }
  if (/^retry$/i.test(text)) return { state: "pending", due: null };
  const skippable = maySkip(document, row.id);
  if (skippable && /^skip$/i.test(text)) return { state: "skipped" };
  throw new UserError("invalid", `Answer ${skippable ? "retry, skip" : "retry"} or cancel.`);
}

/** A call that waits for approval may be the very thing that is being corrected. */
function withdrawCalls(actor: Actor, plan: Plan): void {
  const { db } = actor;
  const waiting = new Set(pendingApprovals(db).map(({ conversation }) => conversation));
  for (const row of readNodes(db, plan.id).values()) {
    const turn = row.state === "approving" ? findNodeTurn(db, row) : undefined;
    if (!turn?.setup?.callsOnly || !waiting.has(turn.key)) continue;
    withdrawApprovals(actor, ({ conversation }) => conversation === turn.key);
    saveNode(db, plan.id, row.id, { state: "pending" });
  }
}

function requireSettled({ db }: Actor, plan: Plan): void {
  if (!isPlanOpen(plan.state)) throw new UserError("conflict", `${plan.id} is ${plan.state}.`);
  if (plan.imported)
    throw new UserError(
      "conflict",
      `${plan.id} came with an import, and does not run here. Ask for it anew.`,
    );
  if (plan.state === "drafting" || findNode(db, plan.id, DRAFT)?.state !== "done")
    throw new UserError("conflict", `${plan.id} is still being drafted.`);
}

function checked(actor: Actor, words: PlanInput): PlanInput {
  if (words.text.length > MAX_WORDS)
    throw new UserError(
      "too_large",
      `That has ${words.text.length} characters, and a plan takes ${MAX_WORDS}.`,
    );
  requireStorage(actor);
  return words;
}
