// Asks the model for the outline that meets an intent.

import { type ActorTool, getProfile, getTimeZone, localTime } from "../../../actor/index.ts";
import { getToolSchema } from "../../../agent/index.ts";
import { type DecodeContext, decodeAnswer } from "../../compiler/decode.ts";
import type { Intent } from "../../compiler/intent.ts";
import type { PlanSkill } from "../../script/skill.ts";
import { checkOutline } from "../document/check.ts";
import { Outline, type PlanLeaf } from "../document/outline.ts";

const SYSTEM = `You turn a user's intent into a plan, which they read and accept before any of it runs. Use as few nodes as will do.
- sequential: its children run in order. parallel: its children run at the same time.
- step: a model with no tools follows the prompt. It is also shown the request and its constraints.
- tool_call: one call of one of the listed tools.
- sub_dispatch: a sub-agent works on the task with some of the listed tools. Use it where the calls cannot be known in advance.
- gate: the user is asked. A no to a confirmation cancels the plan. Put one before sending words that the user has not seen, and show the words in its question. They do see arguments that you write out, and a tool marked "asks" shows them any other call before it is made, so neither needs a gate.
A prompt, task, question or argument takes the output of a node that finishes before it as {{output:id}}, or a field of that node's JSON as {{output:id.field}}.
You cannot know the form of a tool's output. To use a part of it, have a step answer with JSON whose fields you name.
Write whatever is already known, such as a recipient or a short message, directly into the arguments.
The user is given the result as it is, so what a tool finds for them needs a step that puts it into words.`;

const CORRECTING = `The user has corrected the earlier plan. Change what they ask for, and keep the rest, with its ids, word for word.
The nodes listed as started must stay exactly as they are. To redo one, add a new node.`;

export interface Brief {
  intent: Intent;
  skill: PlanSkill;
  /** Those that the plan may use. */
  tools: readonly ActorTool[];
  /** Those of them that the model is told of. */
  described: readonly ActorTool[];
  /** How earlier plans of this skill went that worked. */
  patterns: readonly string[];
  earlier?: { outline: Outline; corrections: string[]; started: PlanLeaf[] } | undefined;
}

export async function outlineFor(
  asker: DecodeContext,
  { intent, skill, tools, described, patterns, earlier }: Brief,
): Promise<Outline> {
  const { db } = asker.actor;
  const { prose, frame, slots, unknowns, references, deadline, procedure } = intent;
  const subSkills = intent.subSkills.map(({ id }) => id);
  const facts = {
    request: prose,
    now: localTime(Date.now(), getTimeZone(db)),
    user: getProfile(db)?.name || undefined,
    ...{ frame, slots, unknowns, deadline },
    memories: references.map(({ text }) => text),
    skill: {
      outputs: skill.outputs,
      work: procedure.kind,
      results: procedure.outputs,
      memoryTypes: skill.reads,
      subSkills,
    },
    tools: described.map(describeTool),
    patterns,
    ...(earlier && {
      earlier: earlier.outline,
      corrections: earlier.corrections,
      started: earlier.started.map(({ id }) => id),
    }),
  };
  const bounds = { tools, reads: skill.reads, subSkills, started: earlier?.started ?? [] };
  const { value } = await decodeAnswer(asker, {
    name: "plan",
    system: [SYSTEM, ...procedure.prompts.map(({ system }) => system), ...(earlier ? [CORRECTING] : [])].join(
      "\n\n",
    ),
    user: [...procedure.prompts.map(({ user }) => user), JSON.stringify(facts)].join("\n\n").trim(),
    shape: Outline,
    check: (outline) => checkOutline(outline, bounds),
  });
  return value;
}

export function describeTool(tool: ActorTool): object {
  const { name, description, effect = "external", selfConfirms: confirms } = tool;
  const asks = effect === "external" || (effect === "destructive" && !confirms);
  return { name, description, arguments: getToolSchema(tool), ...(asks && { asks }) };
}
