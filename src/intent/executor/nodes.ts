// Starts one leaf, with the outputs that it takes filled in.
import { type Actor, MAX_MESSAGE_LENGTH, resolveModel } from "../../actor/index.ts";
import {
  BYTES_PER_TOKEN,
  clipToTokens,
  delegateView,
  estimateTokens,
  type MemoryView,
} from "../../cortex/index.ts";
import { joinParagraphs, UserError } from "../../platform/index.ts";
import type { PlanDocument } from "../plans/document/document.ts";
import type { LeafOfKind, PlanLeaf } from "../plans/document/outline.ts";
import {
  fillArguments,
  fillText,
  getLeafSources,
  MissingPart,
  type Outputs,
  sourcesIn,
} from "../plans/document/references.ts";
import { postPlanNews } from "../plans/report.ts";
import { type NodeRow, type Plan, saveNode } from "../plans/store.ts";
import { describeGate } from "../plans/wording.ts";
import { agentsView, startCall, startTurn } from "./turns.ts";

export interface Walk {
  actor: Actor;
  plan: Plan;
  document: PlanDocument;
  rows: Map<string, NodeRow>;
}

/** In characters. An output that the kernel had to cut short is longer, and so is never sent on as if it were whole. */
const MAX_ARGUMENTS = 90_000;
const PROMPT_SHARE = 0.5;
/** In tokens. */
const MAX_TEXT_TOKENS = MAX_MESSAGE_LENGTH / BYTES_PER_TOKEN - 100;
const MEMORIES_EACH = 10;

/** Throws if the outputs do not fit what the leaf makes of them. */
export function startLeaf(walk: Walk, leaf: PlanLeaf): void {
  const { actor, plan, document, rows } = walk;
  const sources = getLeafSources(leaf).flatMap((id) => rows.get(id) ?? []);
  // A corrected plan can refer to a skipped node, whose output is only its error.
  const skipped = sources.find(({ state }) => state === "skipped");
  if (skipped) throw new MissingPart(`It needs the output of ${skipped.id}, which was skipped.`);
  const outputs: Outputs = (id) => rows.get(id)?.output ?? "";
  const inputs = {
    untrusted: sources.some(({ untrusted }) => untrusted),
    links: [...new Set(sources.flatMap(({ links }) => links ?? []))],
  };
  if (leaf.kind === "gate") {
    const output = fitted(leaf.question, outputs, MAX_TEXT_TOKENS);
    askAtGate(
      walk,
      saveNode(actor.db, plan.id, leaf.id, { state: "asking", output, untrusted: inputs.untrusted }),
    );
  } else if (leaf.kind === "tool_call") {
    const json = fillArguments(leaf.arguments, outputs);
    if (json.length > MAX_ARGUMENTS)
      throw new UserError(
        "too_large",
        `Its arguments have ${json.length} characters, and the limit is ${MAX_ARGUMENTS}.`,
      );
    startCall(actor, plan, leaf.id, { name: leaf.tool, arguments: json }, inputs);
  } else {
    const { windowTokens } = resolveModel(actor, { name: plan.request.model, cause: "plan" });
    const background = describeBackground(document, leaf);
    const room = Math.min(MAX_TEXT_TOKENS, windowTokens * PROMPT_SHARE) - estimateTokens(background);
    const task = fitted(leaf.kind === "step" ? leaf.prompt : leaf.task, outputs, room);
    const text = joinParagraphs(background, task);
    const view = buildLeafView(walk, leaf);
    const tools = leaf.kind === "step" ? [] : leaf.tools;
    startTurn(actor, plan, leaf.id, { ...inputs, text, view, scope: view.writes, tools });
  }
}

export function askAtGate({ actor, plan, document }: Walk, row: NodeRow): void {
  postPlanNews(actor, plan, "needs you.", describeGate(plan, document, row));
}

/** The outputs share the room that the text leaves, and one that is cut says so. */
function fitted(text: string, outputs: Outputs, tokens: number): string {
  const whole = fillText(text, outputs);
  if (estimateTokens(whole) <= tokens) return whole;
  const share = Math.max(20, (tokens - estimateTokens(text)) / Math.max(1, sourcesIn(text).length) - 10);
  return fillText(text, outputs, (part) =>
    estimateTokens(part) > share ? `${clipToTokens(part, share)} [The rest is cut.]` : part,
  );
}

function describeBackground({ intent: { prose, frame }, briefs }: PlanDocument, { id }: PlanLeaf): string {
  const wishes = [...frame.constraints.map(({ statement }) => statement), ...frame.preferences];
  return joinParagraphs(
    `The user asked: ${prose}`,
    wishes.length > 0 ? `Keep to this: ${wishes.join("; ")}` : "",
    ...briefs.filter(({ node }) => node === id).map(({ text }) => text),
    "Your part:",
  );
}

/** A step is shown the memories that the intent rests on, and a sub-agent also those of its scope. */
function buildLeafView(
  { actor, plan, document }: Walk,
  leaf: LeafOfKind<"step" | "sub_dispatch">,
): MemoryView {
  const { tags } = document.skill;
  const types = leaf.kind === "step" ? [] : leaf.scope;
  const reads = types.flatMap((type) => (tags.length > 0 ? tags.map((tag) => ({ type, tag })) : { type }));
  const { view } = delegateView(actor.db, agentsView(actor, plan), { reads, writes: MEMORIES_EACH });
  return {
    ...view,
    granted: [...document.intent.references.map(({ memory }) => memory), ...(view.granted ?? [])],
  };
}
