import { z } from "zod";
import { type Actor, type ConfigSection, getConfig, namedEntries } from "../../actor/index.ts";
import { Description, SkillName } from "./skill-file.ts";
import { type MalformedSkill, readSkills, type Skill } from "./skills.ts";

const MAX_SKILLS = 100;
const HIDDEN = "The configuration has a skill of this name, which is used in its place.";

const Written = z.strictObject({
  description: Description.describe("When to use it. The agent sees this in every turn"),
  instructions: z.string().trim().min(1).max(50_000),
});

export type WrittenSkill = z.infer<typeof Written> & { name: string };
export type AnySkill = Skill | WrittenSkill;

/** Skills that need no files of their own. */
export const skillsSection: ConfigSection<Record<string, z.infer<typeof Written>>> = {
  key: "skills",
  schema: namedEntries(SkillName, Written, MAX_SKILLS, "skills"),
};

/** The configuration's come first and win: an agent can write a file, but only the owner the configuration. */
export async function allSkills(
  actor: Actor,
  version?: number | null,
): Promise<{ skills: AnySkill[]; malformed: MalformedSkill[] }> {
  const written = getConfig(actor, skillsSection, version);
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
