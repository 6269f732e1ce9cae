// Each attempt at a node is a turn in a conversation of its own, so the kernel checkpoints, meters and approves it.
import {
  type Actor,
  acceptMessage,
  buildMemoryView,
  type Conversation,
  findConversation,
  type InternalRun,
  listChildConversations,
  readConversation,
  saveStep,
  updateConversation,
} from "../../actor/index.ts";
import type { MemoryView, Scope } from "../../cortex/index.ts";
import type { Database } from "../../platform/index.ts";
import { findNode, type NodeRow, type Plan, saveNode } from "../plans/store.ts";

export const PLAN_CHANNEL = "plan";
export const WALK_JOB = "plan-walk";
export const DRAFT_TOOL = "plan_draft";
export const CHECK_TOOL = "plan_check";

/** No view reads it, so recall finds only what the user was told. */
const UNREAD: Scope = "agent:(plans)";

export interface Inputs {
  untrusted: boolean;
  /** Addresses that the user chose. */
  links: string[];
}

export function walkSoon({ agenda }: Actor, plan: string): void {
  agenda.enqueue({ lane: `plan:${plan}`, job: WALK_JOB, ref: plan });
}

export function startTurn(
  actor: Actor,
  plan: Plan,
  node: string,
  { text, untrusted, links, scope = UNREAD, ...own }: Inputs & InternalRun & { text: string; scope?: Scope },
): string {
  const { db } = actor;
  const attempt = (findNode(db, plan.id, node)?.attempt ?? 0) + 1;
  const name = `${plan.id}/${node}/${attempt}`;
  const { agent, model, chosen } = plan.request;
  const { run, conversation } = acceptMessage(
    actor,
    { channel: PLAN_CHANNEL, name, room: plan.id },
    { id: name, role: "trigger", text, scope, untrusted: plan.untrusted || untrusted },
  );
  const home = { conversation: plan.origin, scope: "owner" } as const;
  updateConversation(db, conversation.key, {
    setup: { agent, model, cause: "plan", private: true, home, chosen: [...chosen, ...links], ...own },
  });
  saveNode(db, plan.id, node, { state: "running", attempt, output: "", mishap: null, due: null });
  return run;
}

/** A turn that makes one call. `arguments` are JSON. */
export function startCall(
  actor: Actor,
  plan: Plan,
  node: string,
  { name, arguments: json = "{}" }: { name: string; arguments?: string },
  inputs: Inputs = { untrusted: false, links: [] },
): void {
  const run = startTurn(actor, plan, node, {
    ...inputs,
    text: `Call ${name}.`,
    callsOnly: true,
    view: agentsView(actor, plan),
  });
  saveStep(actor.db, run, 0, {
    role: "assistant",
    text: "",
    calls: [{ id: `c_${run.slice(0, 12)}`, name, arguments: json }],
  });
}

/** What the plan's agent sees in the plan's conversation, when alone with its owner. */
export function agentsView(actor: Actor, { origin, request }: Plan): MemoryView {
  return buildMemoryView(actor, readConversation(actor.db, origin), "owner", { name: request.agent });
}

export function parseNodeAddress({ name }: Conversation): { plan: string; node: string; attempt: number } {
  const [plan = "", node = "", attempt] = name.split("/");
  return { plan, node, attempt: Number(attempt) };
}

export function findNodeTurn(db: Database, { plan, id, attempt }: NodeRow): Conversation | undefined {
  return findConversation(db, { channel: PLAN_CHANNEL, name: `${plan}/${id}/${attempt}`, room: plan });
}

export function listPlanTurns(db: Database, plan: string): Conversation[] {
  return listChildConversations(db, PLAN_CHANNEL, plan);
}
