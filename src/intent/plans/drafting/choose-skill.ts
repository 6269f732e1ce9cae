// Which skill drafts a plan and, for the general skill, with which tools. One call to the model settles both.
import { z } from "zod";
import type { ActorTool, ToolContext } from "../../../actor/index.ts";
import { TOOL_SEARCH } from "../../../agent/index.ts";
import { clipToTokens, estimateTokens, firstKept } from "../../../cortex/index.ts";
import { buildProse } from "../../compiler/compile.ts";
import { type DecodeContext, decodeAnswer } from "../../compiler/decode.ts";
import { GENERAL_SKILL } from "../../script/skill.ts";
import { findSkill, type LibrarySkill, listSkills } from "../../skills/library.ts";
import { ESCAPES } from "../document/check.ts";
import type { Plan } from "../store.ts";
import { stripMarkup } from "../wording.ts";
import { describeTool } from "./planner.ts";

export interface SkillChoice {
  held: LibrarySkill;
  /** For the general skill: the names of the tools that the request seems to need. */
  needed: string[];
}

const SYSTEM = `Choose the skill for the user's request. Take ${GENERAL_SKILL} unless another covers all of it.
For ${GENERAL_SKILL}, list in "tools" each tool that the work may need, look-ups included. Writing and reasoning need none.
If a part of it cannot be done with these tools, say in "missing" what cannot, in a few words of the user's language, such as "sending email". Otherwise that is null.`;

/** What models write in place of null. */
const NOTHING = /^(|null|none|nothing|n\/a|-)$/i;

const CATALOGUE_SHARE = 0.3;
const DESCRIPTION_TOKENS = 50;
const MAX_SCHEMA_TOKENS = 8000;

/** Throws what is missing, if the conversation's tools cannot do it. */
export async function chooseSkill(
  context: ToolContext & DecodeContext,
  { request }: Plan,
): Promise<SkillChoice> {
  const { actor } = context;
  const { skills } = listSkills(actor, context);
  const [first] = request.prose.toLowerCase().split(/[\s:]/, 1);
  const named = request.skill ?? skills.find(({ skill }) => skill.id === first)?.skill.id;
  if (named && named !== GENERAL_SKILL) return { held: findSkill(actor, context, named), needed: [] };

  const tools = plannableTools(context);
  const offered = skills.map(({ skill }) => skill).filter(({ id }) => !named || id === named);
  const { value } = await decodeAnswer(context, {
    name: "skill",
    system: [
      SYSTEM,
      `Skills:\n${offered.map(({ id, description }) => `- ${id}: ${description}`).join("\n")}`,
      `Tools:\n${catalogue(tools, context.windowTokens * CATALOGUE_SHARE)}`,
    ].join("\n\n"),
    user: buildProse(request),
    shape: z.object({
      id: z.enum(offered.map(({ id }) => id)).nullable(),
      tools: z.array(z.string()).nullable().default(null),
      missing: z.string().nullable().default(null),
    }),
  });
  const id = value.id ?? GENERAL_SKILL;
  const missing = stripMarkup(clipToTokens(value.missing ?? "", 100)).replace(/\.$/, "");
  if (id === GENERAL_SKILL && !NOTHING.test(missing))
    throw new Error(
      `I have no tool for this: ${missing}. Add that service's MCP server under Settings → Tools in the web app, or ask for a plan without that part.`,
    );
  const held = findSkill(actor, context, id);
  if (id !== GENERAL_SKILL) return { held, needed: [] };
  const chosen = tools.filter(({ name }) => value.tools?.includes(name));
  const hasChosen = chosen.length > 0 || (value.id !== null && value.tools?.length === 0);
  return { held, needed: (hasChosen ? chosen : fitting(tools, context)).map(({ name }) => name) };
}

/** For a model that chose nothing usable. The user's own servers come last, and are the likeliest to matter. */
function fitting(tools: readonly ActorTool[], { windowTokens }: ToolContext): ActorTool[] {
  const room = Math.min(MAX_SCHEMA_TOKENS, windowTokens * CATALOGUE_SHARE);
  return tools.slice(firstKept(tools, room, (tool) => estimateTokens(JSON.stringify(describeTool(tool)))));
}

/** What the general skill can draw on. */
export function plannableTools({ tools }: Pick<ToolContext, "tools">): ActorTool[] {
  return tools.filter(({ name, essential }) => !essential && ![...ESCAPES, TOOL_SEARCH].includes(name));
}

/** With very many tools the descriptions shrink, and then go. */
function catalogue(tools: readonly ActorTool[], tokens: number): string {
  const names = tools.map(({ name }) => name).join(", ");
  const each = Math.min(DESCRIPTION_TOKENS, (tokens - estimateTokens(names)) / tools.length - 1);
  if (each < DESCRIPTION_TOKENS / 5) return clipToTokens(names, tokens);
  const lines = tools.map(
    ({ name, description }) => `- ${name}: ${clipToTokens(description.replace(/\s+/g, " "), each)}`,
  );
  return lines.join("\n") || "None.";
}
