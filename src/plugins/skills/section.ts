import { z } from "zod";
import type { Actor } from "../../actor/interfaces/actor.ts";
import { configOf, namedEntries } from "../../actor/config/config.ts";
import type { Section } from "../../actor/interfaces/config-section.ts";
import { Description, SkillName } from "./skill-file.ts";
import { type Malformed, readSkills, type Skill } from "./skills.ts";

const MOST_SKILLS = 100;
const HIDDEN = "The configuration has a skill of this name, which is used in its place.";

const Written = z.strictObject({
  description: Description.describe("When to use it. The agent sees this in every turn"),
  instructions: z.string().trim().min(1).max(50_000),
});

export type WrittenSkill = z.infer<typeof Written> & { name: string };
export type AnySkill = Skill | WrittenSkill;

/** Skills that need no files of their own. */
export const skillsSection: Section<Record<string, z.infer<typeof Written>>> = {
  key: "skills",
  schema: namedEntries(SkillName, Written, MOST_SKILLS, "skills"),
};

/** The configuration's come first and win: an agent can write a file, but only the owner the configuration. */
export async function allSkills(
  actor: Actor,
  version?: number | null,
): Promise<{ skills: AnySkill[]; malformed: Malformed[] }> {
  const written = configOf(actor, skillsSection, version);
  const { skills, malformed } = await readSkills(actor.db);
  const isHidden = ({ name }: { name: string }): boolean => Object.hasOwn(written, name);
  return {
    skills: [
      ...Object.entries(written).map(([name, skill]) => ({ ...skill, name })),
      ...skills.filter((skill) => !isHidden(skill)),
    ],
    malformed: [
      ...malformed,
      ...skills.filter(isHidden).map(({ name }) => ({ name, cause: HIDDEN, untrusted: false })),
    ],
  };
}
