import { z } from "zod";
import {
  endpoint,
  formatTextPage,
  matchesAny,
  mayUseFileTool,
  type Plugin,
  readFileText,
  resultLimit,
  type TurnContext,
  type TurnExtras,
  tool,
} from "../../actor/index.ts";
import { clipToTokens, estimateTokens } from "../../cortex/index.ts";
import { type Database, parseFilePath } from "../../platform/index.ts";
import { type AnySkill, allSkills, skillsSection, type WrittenSkill } from "./section.ts";
import { SKILLS_FOLDER, type Skill } from "./skills.ts";

const LOAD = "skill_load";
const MAIN_FILE = "SKILL.md";
const LIST_SHARE = 0.04;
const MAX_LIST_TOKENS = 4000;
const SHORTEST_LINE = 40;
const FILES_NAMED = 50;

type SkillText = { text: string; untrusted: boolean };

export const load = tool({
  name: LOAD,
  description: "Get a skill's instructions, or one of its other files. With no name, list all skills.",
  parameters: z.object({
    name: z.string().optional(),
    file: z.string().optional(),
    offset: z.int().min(0).optional(),
  }),
  effect: "read",
  surface: "editor",
  async run(context, { name, file: given, offset = 0 }) {
    const { db } = context.actor;
    const { skills, malformed } = await listAgentSkills(context);
    if (!name)
      return {
        text: skills.map(formatSkillLine).join("\n") || "There are no skills.",
        untrusted: isTainted(skills),
      };
    const skill = skills.find((each) => each.name === name);
    const broken = !skill && malformed.find((each) => each.name === name);
    if (broken)
      return {
        failed: true,
        text: `Error: the skill "${name}" is malformed. ${broken.cause}`,
        untrusted: broken.untrusted,
      };
    if (!skill) throw new Error(`there is no skill "${name}". Leave out the name to list them.`);

    const path = parseFilePath(given || MAIN_FILE);
    const { text, untrusted } =
      "instructions" in skill ? inDocument(skill, path) : inWorkspace(db, skill, path);
    if (offset >= text.length) throw new Error(`offset: the file has only ${text.length} characters.`);
    const again = `${LOAD} with name "${name}"${given ? `, file "${path}"` : ""}`;
    return { text: formatTextPage(text, again, offset, resultLimit(context)), untrusted };
  },
});

const list = endpoint({
  method: "get",
  path: "/api/skills",
  summary: "List the skills, and say what is wrong with those that are malformed",
  response: z.object({
    skills: z.array(z.object({ name: z.string(), description: z.string(), untrusted: z.boolean() })),
    failed: z.array(z.object({ name: z.string(), cause: z.string() })),
  }),
  async run(actor) {
    const { skills, malformed } = await allSkills(actor);
    return {
      skills: skills.map((skill) => ({
        name: skill.name,
        description: skill.description,
        untrusted: isTainted([skill]),
      })),
      failed: malformed.map(({ name, cause }) => ({ name, cause })),
    };
  },
});

export const skills: Plugin = {
  name: "skills",
  config: [skillsSection],
  data: { instructionFiles: [`${SKILLS_FOLDER}/`] },
  on: { prepareTurn: prepareSkillsTurn },
  http: { endpoints: [list] },
};

/** When they do not all fit, descriptions are cut first, and then the list. */
async function prepareSkillsTurn(context: TurnContext): Promise<TurnExtras | undefined> {
  if (!mayUseFileTool(context, LOAD)) return undefined;
  const { skills, malformed } = await listAgentSkills(context);
  if (skills.length === 0) return malformed.length > 0 ? { tools: [load] } : undefined;
  const budget = Math.min(MAX_LIST_TOKENS, context.windowTokens * LIST_SHARE);
  const whole = skills.map(formatSkillLine);
  const share = Math.max(SHORTEST_LINE, Math.floor(budget / skills.length));
  const lines =
    estimateTokens(whole.join("\n")) <= budget
      ? whole
      : whole.slice(0, Math.floor(budget / share)).map((line) => clipToTokens(line, share));
  const more = skills.length - lines.length;
  return {
    tools: [load],
    instructions: [
      `You have these skills. When one fits the task, first call ${LOAD} with its name, and follow it.`,
      ...lines,
      ...(more > 0 ? [`There are ${more} more, which ${LOAD} lists when given no name.`] : []),
    ].join("\n"),
    untrusted: isTainted(skills.slice(0, lines.length)),
  };
}

async function listAgentSkills({ actor, agent, run }: TurnContext): ReturnType<typeof allSkills> {
  const { skills, malformed } = await allSkills(actor, run.config);
  const chosen = ({ name }: { name: string }): boolean => matchesAny(agent.skills, name);
  return { skills: skills.filter(chosen), malformed: malformed.filter(chosen) };
}

function inDocument({ name, instructions }: WrittenSkill, path: string): SkillText {
  if (path !== MAIN_FILE) throw new Error(`the skill "${name}" has no file "${path}".`);
  return { text: instructions, untrusted: false };
}

function inWorkspace(db: Database, skill: Skill, path: string): SkillText {
  const folder = `${SKILLS_FOLDER}/${skill.name}/`;
  const file = [skill.file, ...skill.others].find((each) => [folder + path, path].includes(each.path));
  if (!file) throw new Error(`the skill "${skill.name}" has no file "${path}".`);
  const others = file === skill.file ? skill.others.slice(0, FILES_NAMED) : [];
  const text = [
    readFileText(db, file).slice(file === skill.file ? skill.bodyStart : 0) || skill.description,
    ...(others.length > 0
      ? [`[Other files, for ${LOAD}: ${others.map((each) => each.path.slice(folder.length)).join(", ")}]`]
      : []),
  ].join("\n");
  return { text, untrusted: [file, ...others].some(({ untrusted }) => untrusted) };
}

function formatSkillLine({ name, description }: AnySkill): string {
  return `- ${name}: ${description}`;
}

function isTainted(skills: readonly AnySkill[]): boolean {
  return skills.some((skill) => "file" in skill && skill.file.untrusted);
}
