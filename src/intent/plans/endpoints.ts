import { z } from "zod";
import {
  type Actor,
  apiAddress,
  ConversationName,
  type Endpoint,
  endpoint,
  openConversation,
  readConversation,
  Timestamp,
  timestamp,
} from "../../actor/index.ts";
import { Verb } from "../../cortex/index.ts";
import { Intent, IntentQuestion } from "../compiler/intent.ts";
import {
  acceptPlan,
  answerPlan,
  cancelPlan,
  correctPlan,
  keepPlan,
  MAX_WORDS,
  requestPlan,
  toOwnerInput,
} from "./actions.ts";
import { erasePlans } from "./data-policy.ts";
import { materialChanges } from "./document/materiality.ts";
import { Outline } from "./document/outline.ts";
import { Envelope, hashOfPlan } from "./envelope.ts";
import { PLAN_STATES } from "./lifecycle.ts";
import {
  DRAFT,
  documentAt,
  getSigner,
  latestPlans,
  listEnvelopes,
  type Plan,
  readNodes,
  requirePlan,
} from "./store.ts";
import { NODE_STATES } from "./tables.ts";
import { getPlanStatus, maySkip, PLAN_STATUSES } from "./wording.ts";

const ById = z.object({ id: z.string() });
const Words = z.string().trim().min(1).max(MAX_WORDS);
const TITLE_LENGTH = 80;

const Listed = ById.extend({
  title: z.string(),
  status: z.enum(PLAN_STATUSES).describe("How it stands. One that is `waiting` or `halted` needs you"),
  state: z
    .enum(PLAN_STATES)
    .describe("As last signed. It stays `executing` while the plan waits or is halted"),
  conversation: z.string().describe("Where it reports"),
  at: Timestamp,
});

const Shown = Listed.extend({
  request: z.string(),
  drafting: z.boolean(),
  imported: z.boolean().describe("If so it can only be read, cancelled or deleted"),
  questions: z.array(IntentQuestion),
  hash: z.string().optional().describe("Of `document`. Accepting takes it"),
  document: Outline.extend({ intent: Intent, budget: z.int() })
    .loose()
    .optional()
    .describe("The plan that is proposed or in force, or the amendment that awaits you"),
  amended: z.boolean(),
  changes: z.array(
    z.object({ what: z.string(), before: z.string().optional(), after: z.string().optional() }),
  ),
  progress: z.array(
    z.object({
      node: z.string().describe("`#check` is the check of the outcome"),
      state: z.enum(NODE_STATES),
      attempts: z.int(),
      output: z.string().describe("What it gave, what went wrong, or a gate's question"),
      skippable: z.boolean(),
    }),
  ),
  spent: z.int().describe("In tokens"),
  note: z.string().optional().describe("Its result, or why it ended or halted"),
  envelopes: z.array(Envelope),
});

function action<Body>(
  name: string,
  summary: string,
  body: z.ZodType<Body> | undefined,
  act: (actor: Actor, plan: Plan, body: Body) => Plan,
): Endpoint {
  return endpoint({
    method: "post",
    path: `/api/plans/{id}/${name}`,
    summary,
    params: ById,
    body,
    response: Shown,
    run: (actor, input) => show(actor, act(actor, requirePlan(actor.db, input.params.id), input.body)),
  });
}

export const planEndpoints = [
  endpoint({
    method: "post",
    path: "/api/plans",
    summary: "Ask for a plan. It is drafted in the background, and nothing runs until you accept it",
    body: z.strictObject({
      request: Words,
      skill: z.string().max(200).optional().describe("The model chooses if it is left out"),
      verb: Verb.optional(),
      conversation: ConversationName.optional(),
    }),
    status: 201,
    response: Shown,
    async run(actor, { body: { request, skill, verb, conversation } }) {
      if (skill) (await import("../skills/library.ts")).findSkill(actor, { private: true }, skill);
      return actor.db.transaction(() => {
        const { key, setup } = openConversation(actor.db, apiAddress(conversation), request);
        const wanted = { skill, verb, agent: setup?.agent, model: setup?.model };
        return show(actor, requestPlan(actor, { origin: key, source: null }, toOwnerInput(request), wanted));
      });
    },
  }),
  endpoint({
    method: "get",
    path: "/api/plans",
    summary: "List the latest plans, newest first",
    response: z.object({ plans: z.array(Listed) }),
    run: (actor) => ({ plans: latestPlans(actor.db).map((plan) => listed(actor, plan)) }),
  }),
  endpoint({
    method: "get",
    path: "/api/plan-key",
    summary: "Read the Ed25519 public key that signs this account's envelopes",
    response: z.object({ key: z.string() }),
    run: (actor) => ({ key: getSigner(actor).key }),
  }),
  endpoint({
    method: "get",
    path: "/api/plans/{id}",
    summary: "Read a plan, how far it has got, and its envelopes",
    params: ById,
    response: Shown,
    run: (actor, { params }) => show(actor, requirePlan(actor.db, params.id)),
  }),
  action(
    "accept",
    "Accept the plan that has this hash, and run it",
    z.strictObject({ hash: z.string().regex(/^[0-9a-f]{64}$/, "must be the plan's hash") }),
    (actor, plan, { hash }) => acceptPlan(actor, plan, hash),
  ),
  action(
    "correct",
    "Say what to change. A running plan halts until that is settled",
    z.strictObject({ text: Words }),
    (actor, plan, { text }) => correctPlan(actor, plan, toOwnerInput(text)),
  ),
  action(
    "answer",
    "Answer a plan's questions or a gate, or say retry or skip to a node that did not work",
    z.strictObject({ text: Words, node: z.string().optional().describe("Needed while several are waiting") }),
    (actor, plan, { node, text }) => answerPlan(actor, plan, node, text),
  ),
  action("keep", "Let a halted plan go on as it was", undefined, keepPlan),
  action("cancel", "Cancel a plan, and stop what it is doing", undefined, cancelPlan),
  endpoint({
    method: "delete",
    path: "/api/plans/{id}",
    summary: "Stop a plan, and erase it with its outputs and envelopes. Its messages in chat stay",
    params: ById,
    response: ById,
    run(actor, { params: { id } }) {
      actor.db.transaction(() => erasePlans(actor, [requirePlan(actor.db, id)]));
      return { id };
    },
  }),
];

function listed({ db }: Actor, plan: Plan): z.infer<typeof Listed> {
  const { id, state, request } = plan;
  return {
    id,
    title: documentAt(db, plan.document)?.title ?? request.prose.slice(0, TITLE_LENGTH).toWellFormed(),
    state,
    status: state === "executing" ? getPlanStatus(plan, readNodes(db, id)) : state,
    conversation: readConversation(db, plan.origin).name,
    at: timestamp(plan.at),
  };
}

function show(actor: Actor, plan: Plan): z.infer<typeof Shown> {
  const { db } = actor;
  const rows = readNodes(db, plan.id);
  const document = documentAt(db, plan.amendment ?? plan.document);
  const accepted = plan.amendment !== null && documentAt(db, plan.accepted);
  return {
    ...listed(actor, plan),
    request: plan.request.prose,
    drafting: plan.state === "drafting" || rows.get(DRAFT)?.state === "running",
    imported: plan.imported,
    questions: plan.questions ?? [],
    hash: document && hashOfPlan(document),
    document: document && { ...document },
    amended: plan.amendment !== null,
    changes: accepted && document ? materialChanges(accepted, document) : [],
    progress: [...rows.values()]
      .filter(({ id }) => id !== DRAFT)
      .map(({ id: node, state, attempt: attempts, output }) => ({
        node,
        state,
        attempts,
        output,
        skippable: state === "held" && !!document && maySkip(document, node),
      })),
    spent: plan.spent,
    note: plan.note ?? undefined,
    envelopes: listEnvelopes(db, plan.id),
  };
}
