// A plan as a short list in chat, with the buttons for whatever it waits for.
import { escapeInvisible, getTimeZone, localTime } from "../../actor/index.ts";
import { type Choice, clipToTokens } from "../../cortex/index.ts";
import { bulletList, type Database, inlineCode, joinParagraphs } from "../../platform/index.ts";
import type { IntentQuestion } from "../compiler/intent.ts";
import type { PlanDocument } from "./document/document.ts";
import { type MaterialChange, materialChanges } from "./document/materiality.ts";
import {
  getResultNodeId,
  isLeaf,
  type LeafOfKind,
  nodesById,
  type PlanLeaf,
  type PlanNode,
} from "./document/outline.ts";
import { getLeafSources } from "./document/references.ts";
import { hashOfPlan } from "./envelope.ts";
import { isPlanOpen, PLAN_STATES } from "./lifecycle.ts";
import {
  CHECK,
  DRAFT,
  documentAt,
  isFinished,
  type NodeRow,
  type NodeRows,
  type Plan,
  readNodes,
} from "./store.ts";

export interface PlanNotice {
  text: string;
  choices: Choice[];
}

/** How much of a plan's hash a command has to give. */
export const SHORT_HASH = 16;
/** In tokens. */
const MAX_VALUE_TOKENS = 400;

export const PLAN_STATUSES = [...PLAN_STATES, "waiting", "halted"] as const;

export const INTERRUPTED = "A call was interrupted, and I cannot tell whether it took effect.";

const NODE_WORDS: Partial<Record<NodeRow["state"], string>> = {
  running: "running",
  approving: "waiting for approval",
  asking: "waiting for you",
  held: "waiting for you",
  done: "done",
  skipped: "skipped",
  failed: "failed",
  stopped: "stopped",
};

/** A halted plan takes no answers. */
const HALTED_WORDS: typeof NODE_WORDS = { ...NODE_WORDS, asking: "on hold", held: "on hold" };

/** Whether the list shows just what the call will send, so that accepting the plan approves the call. */
export function isShownExactly(call: LeafOfKind<"tool_call">): boolean {
  const json = JSON.stringify(call.arguments);
  return getLeafSources(call).length === 0 && clipToTokens(json, MAX_VALUE_TOKENS) === json;
}

/** A model wrote it, and it must not restyle or hide the lines around it. */
export function stripMarkup(text: string): string {
  return text.replace(/[\s\p{Cc}\p{Bidi_Control}`*~\\<>[\]|]+/gu, " ").trim();
}

export function readPlanName(db: Database, plan: Plan): string {
  const title = documentAt(db, plan.document)?.title;
  return title ? `The plan “${stripMarkup(title)}” (${plan.id})` : `The plan ${plan.id}`;
}

/** The signed state stays `executing` while nothing can run, so the user is told this instead. */
export function getPlanStatus(plan: Plan, rows: NodeRows): (typeof PLAN_STATUSES)[number] {
  if (plan.state !== "executing") return plan.state;
  if (plan.halted || plan.imported) return "halted";
  return rows.values().some(({ state }) => ["asking", "held", "approving"].includes(state))
    ? "waiting"
    : "executing";
}

/** The plan's full status. */
export function describePlan(db: Database, plan: Plan): PlanNotice {
  const rows = readNodes(db, plan.id);
  const document = documentAt(db, plan.amendment ?? plan.document);
  const status = getPlanStatus(plan, rows);
  const words = status === "halted" ? HALTED_WORDS : NODE_WORDS;
  const stateOf = (id: string): string | undefined => words[rows.get(id)?.state ?? "pending"];
  const list = document ? joinParagraphs(formatOutline(document, stateOf), describeTerms(db, document)) : "";
  const { text, choices } = nextFor(db, plan, rows);
  return { text: joinParagraphs(`${readPlanName(db, plan)} is ${status}.`, list, text), choices };
}

export function formatQuestions(plan: Plan, questions: readonly IntentQuestion[]): PlanNotice {
  const lines = questions.map(({ prompt, options }) =>
    stripMarkup(options.length > 0 ? `${prompt} (${options.join(", ")})` : prompt),
  );
  const options = questions.length === 1 ? (questions[0]?.options ?? []) : [];
  return {
    text: joinParagraphs(bulletList(lines), `Answer here, or with \`/plan answer ${plan.id} …\``),
    choices: [
      ...options.map((label) => ({ label, command: `/plan answer ${plan.id} ${label}` })),
      cancel(plan),
    ],
  };
}

/** What a gate, or a node that did not work, asks. */
export function describeGate(plan: Plan, document: PlanDocument, { id, state, output }: NodeRow): PlanNotice {
  const leaf = nodesById(document).get(id) as PlanLeaf | undefined;
  const answer = `/plan answer ${plan.id}/${id}`;
  const choice = (label: string, word = label): Choice => ({ label, command: `${answer} ${word}` });
  const text = state === "held" ? `${formatNodeTitle(document, id)} did not work. ${output}` : output;
  if (state === "held") {
    const skip = maySkip(document, id) ? [choice("Skip it", "skip")] : [];
    return { text, choices: [choice("Try again", "retry"), ...skip, correct(plan), cancel(plan)] };
  }
  if (leaf?.kind !== "gate" || leaf.expects === "confirmation")
    return { text, choices: [choice("Go on", "yes"), correct(plan), cancel(plan)] };
  return {
    text: joinParagraphs(text, `Answer with \`${answer} …\``),
    choices: [...leaf.options.map((option) => choice(option)), cancel(plan)],
  };
}

/** What the first node that waits for an answer asks. */
export function describeAwaited(plan: Plan, document: PlanDocument, rows: NodeRows): PlanNotice | undefined {
  const waiting = rows.values().find((row) => row.state === "asking" || row.state === "held");
  return waiting && describeGate(plan, document, waiting);
}

export function formatNodeTitle(document: PlanDocument, id: string): string {
  const leaf = nodesById(document).get(id) as PlanLeaf | undefined;
  return leaf ? `“${stripMarkup(leaf.title)}”` : "The check of the outcome";
}

/** What a plan that ended early may have done all the same. */
export function describeUnconfirmed(db: Database, plan: Plan): string {
  const document = documentAt(db, plan.document);
  const cut = [...readNodes(db, plan.id).values()].filter(
    (row) => !isFinished(row) && row.output === INTERRUPTED,
  );
  return document
    ? joinParagraphs(...cut.map(({ id }) => `${formatNodeTitle(document, id)}: ${INTERRUPTED}`))
    : "";
}

export function maySkip(document: PlanDocument, id: string): boolean {
  return id !== CHECK && !document.nodes.filter(isLeaf).flatMap(getLeafSources).includes(id);
}

export function resultIn(document: PlanDocument, rows: NodeRows): string {
  const row = rows.get(getResultNodeId(document));
  return row?.state === "done" ? row.output : "";
}

function nextFor(db: Database, plan: Plan, rows: NodeRows): PlanNotice {
  const { id, state, note, questions } = plan;
  const [document, amendment] = [documentAt(db, plan.document), documentAt(db, plan.amendment)];
  const accept = (which: PlanDocument): Choice => ({
    label: "Accept",
    command: `/plan accept ${id} ${hashOfPlan(which).slice(0, SHORT_HASH)}`,
  });
  if (!isPlanOpen(state)) return { text: note ?? "", choices: [] };
  if (plan.imported)
    return { text: "It came with an import, and does not run here.", choices: [cancel(plan)] };
  if (questions) return formatQuestions(plan, questions);
  if (!document || rows.get(DRAFT)?.state === "running")
    return { text: "It is being drafted.", choices: [cancel(plan)] };
  if (state === "proposed")
    return {
      text: joinParagraphs(note ?? "", "Nothing runs until you accept it."),
      choices: [accept(document), correct(plan), cancel(plan)],
    };
  if (plan.halted) {
    const keep = { label: "Go on as before", command: `/plan keep ${id}` };
    const changes = amendment ? materialChanges(documentAt(db, plan.accepted) ?? document, amendment) : [];
    const relayed = plan.request.rounds
      .slice(document.rounds)
      .filter((round) => round.relayed)
      .map(({ answer }) => `Your agent asked for this: ${quoted(JSON.stringify(answer))}`);
    return {
      text: joinParagraphs(note ?? "", bulletList([...relayed, ...changes.map(formatChange)])),
      choices: [...(amendment ? [accept(amendment)] : []), keep, correct(plan), cancel(plan)],
    };
  }
  return describeAwaited(plan, document, rows) ?? { text: "", choices: [correct(plan), cancel(plan)] };
}

function correct({ id }: Plan): Choice {
  return { label: "Correct", command: `/plan correct ${id}` };
}

function cancel({ id }: Plan): Choice {
  return { label: "Cancel", command: `/plan cancel ${id}` };
}

function formatChange({ what, before, after }: MaterialChange): string {
  const values = [before && `was ${quoted(before)}`, after && `now ${quoted(after)}`].filter(Boolean);
  return values.length > 0 ? `${stripMarkup(what)}: ${values.join(", ")}` : stripMarkup(what);
}

function quoted(json: string): string {
  return inlineCode(escapeInvisible(clipToTokens(json, MAX_VALUE_TOKENS)).replace(/(?<= ) /g, "\\u0020"));
}

function formatOutline(document: PlanDocument, stateOf: (id: string) => string | undefined): string {
  const nodes = nodesById(document);
  const itemsOf = (id: string, within: PlanNode["kind"]): string[] => {
    const node = nodes.get(id) as PlanNode;
    if (isLeaf(node)) return [leafLine(node, stateOf(id))];
    const items = node.children.flatMap((child) => itemsOf(child, node.kind));
    if (node.kind === within) return items;
    const heading = node.kind === "parallel" ? "At the same time:" : "In order:";
    return [`${heading}\n${marked(items, node.kind)}`];
  };
  return marked(itemsOf(document.root, "sequential"), "sequential");
}

function marked(items: readonly string[], kind: PlanNode["kind"]): string {
  const lines = items.map((item, n) => {
    const mark = kind === "parallel" ? "- " : `${n + 1}. `;
    return mark + item.replaceAll("\n", `\n${" ".repeat(mark.length)}`);
  });
  return lines.join("\n");
}

function leafLine(leaf: PlanLeaf, state: string | undefined): string {
  return [stripMarkup(leaf.title) + formatLeafDetail(leaf), state && `(${state})`].filter(Boolean).join(" ");
}

function formatLeafDetail(leaf: PlanLeaf): string {
  if (leaf.kind === "tool_call")
    return `: ${inlineCode(leaf.tool)} ${quoted(JSON.stringify(leaf.arguments))}`;
  if (leaf.kind === "gate") return ": asks you first";
  if (leaf.kind === "step") return "";
  const reach = [
    `a sub-agent with ${leaf.tools.map(inlineCode).join(", ") || "no tools"}`,
    leaf.scope.length > 0 && `reading your ${leaf.scope.join(", ")} memories`,
    leaf.skill && `following ${inlineCode(leaf.skill)}`,
  ];
  return `: ${reach.filter(Boolean).join(", ")}, told ${quoted(JSON.stringify(leaf.task))}`;
}

function describeTerms(db: Database, { intent: { frame, deadline }, budget }: PlanDocument): string {
  const hard = frame.constraints.filter(({ hard }) => hard).map(({ statement }) => statement);
  return [
    frame.criteria.length > 0 && `Done when: ${stripMarkup(frame.criteria.join("; "))}`,
    hard.length > 0 && `It must keep to: ${stripMarkup(hard.join("; "))}`,
    budget > 0 && `Budget: ${budget.toLocaleString("en")} tokens`,
    deadline && `Deadline: ${localTime(Date.parse(deadline), getTimeZone(db))}`,
  ]
    .filter(Boolean)
    .join("\n");
}
