// From a request to a document: the skill, the intent, the outline. It runs as the one call of a turn, and stores only taint.
import type { ToolContext } from "../../../actor/index.ts";
import { shortId } from "../../../platform/index.ts";
import { type Compiled, type CompileRequest, compileIntent } from "../../compiler/compile.ts";
import type { DecodeContext } from "../../compiler/decode.ts";
import type { IntentQuestion } from "../../compiler/intent.ts";
import { listPatterns } from "../../executor/patterns.ts";
import { GENERAL_SKILL } from "../../script/skill.ts";
import { findSkill } from "../../skills/library.ts";
import { toPinnedTool } from "../../skills/pins.ts";
import { isAlike } from "../document/check.ts";
import { estimatePlanCost, type PlanDocument } from "../document/document.ts";
import { getNodeTools, isLeaf, nodesById, type Outline, type PlanLeaf } from "../document/outline.ts";
import { documentAt, isFinished, type Plan, readNodes, updatePlan } from "../store.ts";
import { chooseSkill, plannableTools } from "./choose-skill.ts";
import { outlineFor } from "./planner.ts";

export type PlanDraft = { skill: string } & ({ questions: IntentQuestion[] } | { document: PlanDocument });

type Drafter = ToolContext & DecodeContext;

/** Throws why there can be no plan. */
export async function draft(turn: ToolContext, plan: Plan): Promise<PlanDraft> {
  const { db } = turn.actor;
  const { prose, verb, rounds, model } = plan.request;
  const context: Drafter = { ...turn, cause: "plan", model };
  const { held, needed } = await chooseSkill(context, plan);
  const { skill } = held;
  const isGeneral = skill.id === GENERAL_SKILL;
  const hinted = verb ?? (isGeneral ? skill.verbs[0] : undefined);
  const compiled = await compile(context, plan, { prose, skill: held, verb: hinted, rounds, tools: needed });
  if (compiled.status === "questions") return { skill: skill.id, questions: compiled.questions };
  if (compiled.status === "failed") throw new Error(compiled.message);

  const { intent } = compiled;
  const tools = isGeneral
    ? plannableTools(context)
    : context.tools.filter((tool) => intent.tools.some(({ name }) => name === tool.name));
  const earlier = documentAt(db, plan.amendment ?? plan.document);
  const wanted = [...needed, ...(earlier?.nodes.flatMap(getNodeTools) ?? [])];
  const outline = await outlineFor(context, {
    intent,
    skill,
    tools,
    described: isGeneral ? tools.filter(({ name }) => wanted.includes(name)) : tools,
    patterns: listPatterns(db, context.view, skill.id),
    earlier: earlier && {
      outline: { title: earlier.title, root: earlier.root, nodes: earlier.nodes, result: earlier.result },
      corrections: rounds.slice(earlier.rounds).map(({ answer }) => answer),
      started: startedIn(context, plan),
    },
  });
  const briefs = await briefsFor(context, plan, outline, earlier);
  const used = outline.nodes.flatMap(getNodeTools);
  const pinned = isGeneral ? tools.filter(({ name }) => used.includes(name)) : tools;
  const document: PlanDocument = {
    ...outline,
    salt: shortId("s") + shortId(""),
    at: Date.now(),
    intent: isGeneral ? { ...intent, tools: pinned.map(toPinnedTool) } : intent,
    rounds: rounds.length,
    budget: intent.budget?.tokens ?? estimatePlanCost(outline),
    briefs,
    skill: { tags: skill.tags, failureModes: skill.failureModes },
    reading: pinned.filter(({ effect }) => effect === "read").map(({ name }) => name),
  };
  return { skill: skill.id, document };
}

/** The plan is marked as untrusted at once, since anything that it posts from here on may quote what was read. */
async function compile(context: Drafter, plan: Plan, request: CompileRequest): Promise<Compiled> {
  const compiled = await compileIntent(context, request);
  if (compiled.untrusted) updatePlan(context.actor.db, plan, { untrusted: true });
  return compiled;
}

function startedIn({ actor: { db } }: Drafter, plan: Plan): PlanLeaf[] {
  const rows = readNodes(db, plan.id);
  return (documentAt(db, plan.document)?.nodes ?? []).filter(isLeaf).filter(({ id }) => {
    const row = rows.get(id);
    return isFinished(row) || row?.state === "running" || row?.state === "approving";
  });
}

/** A sub-skill is compiled now, with the sub-agent's task as its request, so that the accepted hash covers what it says. */
async function briefsFor(
  context: Drafter,
  plan: Plan,
  { nodes }: Outline,
  earlier: PlanDocument | undefined,
): Promise<PlanDocument["briefs"]> {
  const briefs: PlanDocument["briefs"] = [];
  for (const node of nodes) {
    if (node.kind !== "sub_dispatch" || !node.skill) continue;
    const unchanged = earlier && isAlike(node, nodesById(earlier).get(node.id) as PlanLeaf | undefined);
    if (unchanged) {
      briefs.push(...earlier.briefs.filter((brief) => brief.node === node.id));
      continue;
    }
    const skill = findSkill(context.actor, context, node.skill);
    const compiled = await compile(context, plan, { prose: node.task, skill, rounds: [] });
    if (compiled.status !== "compiled") {
      const why = compiled.status === "failed" ? compiled.message : compiled.questions[0]?.prompt;
      throw new Error(`The sub-skill ${node.skill} cannot work from the task of "${node.id}". ${why}`);
    }
    const { prompts } = compiled.intent.procedure;
    briefs.push({ node: node.id, text: prompts.flatMap(({ system, user }) => [system, user]).join("\n\n") });
  }
  return briefs;
}
