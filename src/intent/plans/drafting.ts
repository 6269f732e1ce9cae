// From a request to a document: the skill, the intent, the outline. It runs as the one call of a turn, and stores only taint.
import type { ToolContext } from "../../actor/interfaces/tool.ts";
import { shortId } from "../../platform/hash.ts";
import { type Compiled, type CompileRequest, compileIntent } from "../compiler/compile.ts";
import type { Asker } from "../compiler/decode.ts";
import type { Question } from "../compiler/intent.ts";
import { patternsOf } from "../executor/patterns.ts";
import { GENERAL_SKILL } from "../script/skill.ts";
import { findSkill } from "../skills/library.ts";
import { pinTool } from "../skills/pins.ts";
import { isAlike } from "./check.ts";
import { chooseSkill, plannableTools } from "./choosing.ts";
import { costOf, type PlanDocument } from "./document.ts";
import { isLeaf, type Leaf, nodesById, type Outline, toolsOf } from "./outline.ts";
import { outlineFor } from "./planner.ts";
import { documentAt, isFinished, nodesOf, type Plan, updatePlan } from "./store.ts";

export type Draft = { skill: string } & ({ questions: Question[] } | { document: PlanDocument });

type Drafter = ToolContext & Asker;

/** Throws why there can be no plan. */
export async function draft(turn: ToolContext, plan: Plan): Promise<Draft> {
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
  const wanted = [...needed, ...(earlier?.nodes.flatMap(toolsOf) ?? [])];
  const outline = await outlineFor(context, {
    intent,
    skill,
    tools,
    described: isGeneral ? tools.filter(({ name }) => wanted.includes(name)) : tools,
    patterns: patternsOf(db, context.view, skill.id),
    earlier: earlier && {
      outline: { title: earlier.title, root: earlier.root, nodes: earlier.nodes, result: earlier.result },
      corrections: rounds.slice(earlier.rounds).map(({ answer }) => answer),
      started: startedIn(context, plan),
    },
  });
  const briefs = await briefsFor(context, plan, outline, earlier);
  const used = outline.nodes.flatMap(toolsOf);
  const pinned = isGeneral ? tools.filter(({ name }) => used.includes(name)) : tools;
  const document: PlanDocument = {
    ...outline,
    salt: shortId("s") + shortId(""),
    at: Date.now(),
    intent: isGeneral ? { ...intent, tools: pinned.map(pinTool) } : intent,
    rounds: rounds.length,
    budget: intent.budget?.tokens ?? costOf(outline),
    briefs,
    skill: { tags: skill.tags, failureModes: skill.failureModes },
    reading: pinned.filter(({ effect }) => effect === "read").map(({ name }) => name),
  };
  return { skill: skill.id, document };
}

/** The plan is marked at once, since whatever it posts from here on may quote what was read. */
async function compile(context: Drafter, plan: Plan, request: CompileRequest): Promise<Compiled> {
  const compiled = await compileIntent(context, request);
  if (compiled.untrusted) updatePlan(context.actor.db, plan, { untrusted: true });
  return compiled;
}

function startedIn({ actor: { db } }: Drafter, plan: Plan): Leaf[] {
  const rows = nodesOf(db, plan.id);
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
    const unchanged = earlier && isAlike(node, nodesById(earlier).get(node.id) as Leaf | undefined);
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
    const { procedure } = compiled.intent;
    briefs.push({
      node: node.id,
      text: procedure.prompts.flatMap(({ system, user }) => [system, user]).join("\n\n"),
    });
  }
  return briefs;
}
