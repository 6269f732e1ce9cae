// The run kind of a plan's turns: what they may do, and what is stored when they end.
import { eq, sql } from "drizzle-orm";
import {
  type Actor,
  type Conversation,
  type EndedTurn,
  finalAnswer,
  postponeWork,
  type RunKind,
  readSteps,
  type TurnPolicy,
} from "../../actor/index.ts";
import { getNodeTools, nodesById, type PlanLeaf } from "../plans/document/outline.ts";
import { postPlanNotice } from "../plans/report.ts";
import {
  CHECK,
  DRAFT,
  findNode,
  findPlan,
  type NodeChanges,
  type NodeRow,
  readPlanDocument,
  requirePlan,
  saveNode,
} from "../plans/store.ts";
import { plans } from "../plans/tables.ts";
import { INTERRUPTED, isShownExactly, readPlanName } from "../plans/wording.ts";
import { hashToolSchema } from "../skills/pins.ts";
import { PLAN_CHANNEL, parseNodeAddress, walkSoon } from "./turns.ts";

const OUT_OF_BUDGET = "The plan's budget of tokens is used up. Correct the plan to give it more.";
const NOT_ACCEPTED = "The accepted plan does not allow this:";

/** Not private, so that each turn keeps the narrow scope that it was given. */
export const planRuns: RunKind = {
  name: PLAN_CHANNEL,
  jobId: ({ room }) => room,
  approves: true,
  onDenied: () => true,
  private: false,
  turnPolicy: planTurnPolicy,
  postpone(actor, conversation, error) {
    const plan = findPlan(actor.db, parseNodeAddress(conversation).plan);
    return plan && postponeWork(actor, conversation, error, { job: plan.id, title: `The plan ${plan.id}` });
  },
  onEnd(actor, ended) {
    const { db } = actor;
    const { reply, conversation } = ended;
    const { plan: id, node, attempt } = parseNodeAddress(conversation);
    const [plan, row] = [findPlan(db, id), findNode(db, id, node)];
    if (!plan || row?.attempt !== attempt || !["running", "approving"].includes(row.state)) return;
    const { state } = saveNode(db, id, node, readNodeEnding(actor, ended));
    if (state !== "approving") return walkSoon(actor, id);
    const text = `${readPlanName(db, plan)} needs you.\n\n${finalAnswer(db, reply)}`;
    postPlanNotice(actor, plan, { id: `job-${reply.id}`, text, choices: reply.choices ?? [] });
  },
};

function planTurnPolicy({ db }: Actor, conversation: Conversation): TurnPolicy | undefined {
  const { plan: id, node } = parseNodeAddress(conversation);
  if (node === DRAFT || node === CHECK) return undefined;
  const plan = requirePlan(db, id);
  const document = readPlanDocument(db, plan);
  const leaf = nodesById(document).get(node) as PlanLeaf;
  return {
    askedAt: plan.at,
    budget: {
      left: () => document.budget - (findPlan(db, id)?.spent ?? document.budget),
      spend: (tokens) =>
        db
          .update(plans)
          .set({ spent: sql`spent + ${tokens}` })
          .where(eq(plans.id, id))
          .run(),
      exhaustedMessage: OUT_OF_BUDGET,
    },
    forbids(tool) {
      const pin =
        getNodeTools(leaf).includes(tool.name) &&
        document.intent.tools.find(({ name }) => name === tool.name);
      // The reader has only those of the web tools that this part of the plan has.
      if (!pin && tool.impliedBy && leaf.kind === "sub_dispatch") return undefined;
      // The reading tools that every turn has need no pin. Without one they see only the turn's own long results and
      // tools.
      if (!pin)
        return tool.unrestricted && tool.effect === "read"
          ? undefined
          : `${NOT_ACCEPTED} ${tool.name} is not pinned.`;
      return pin.schemaHash === hashToolSchema(tool)
        ? undefined
        : `${NOT_ACCEPTED} ${tool.name} has changed since.`;
    },
    covers: (call) =>
      leaf.kind === "tool_call" &&
      isShownExactly(leaf) &&
      call.name === leaf.tool &&
      call.arguments === JSON.stringify(leaf.arguments),
  };
}

function readNodeEnding({ db }: Actor, { conversation, status, reply }: EndedTurn): NodeChanges {
  const results = readSteps(db, reply.id).filter((step) => step.role === "tool");
  const isCall = conversation.setup?.callsOnly === true;
  const [call] = isCall ? results : [];
  const output = call?.text ?? finalAnswer(db, reply);
  const { untrusted } = reply;
  if (status === "waiting" && reply.choices?.length) return { state: "approving", untrusted };
  const isUnknown = results.some(({ outcome }) => outcome === "unknown");
  if (status === "completed" && !isUnknown) {
    const links = isCall ? [] : [...new Set(conversation.setup?.chosen)];
    return { state: "done", output, untrusted, links };
  }
  const stumble = (mishap: NodeRow["mishap"], why = output.replace(/^Error: /, "")) =>
    ({ state: "stumbled", mishap, output: why.charAt(0).toUpperCase() + why.slice(1), untrusted }) as const;
  if (status === "stopped") return stumble("cancelled_by_user", isUnknown ? INTERRUPTED : "");
  // No approval will resume a turn that waits for something else, such as a sign-in.
  if (status === "waiting") return stumble("not_approved", finalAnswer(db, reply));
  if (isUnknown) return stumble("outcome_unknown", INTERRUPTED);
  if (isCall && reply.text === "" && !call) return stumble("not_approved", "Its call was not approved.");
  if (output.includes(OUT_OF_BUDGET)) return stumble("out_of_budget", OUT_OF_BUDGET);
  if (output.includes(NOT_ACCEPTED)) return stumble("policy_violation");
  return stumble(call || status === "incomplete" ? "tool_failure" : "external_failure");
}
