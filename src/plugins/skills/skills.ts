import { filesIn, readFileText, type StoredFile } from "../../actor/index.ts";
import type { Database } from "../../platform/index.ts";
import { parseSkill, type SkillFile } from "./skill-file.ts";

export const SKILLS_FOLDER = "skills";
type Reading = SkillFile | { cause: string };

export interface Skill extends SkillFile {
  name: string;
  file: StoredFile;
  others: StoredFile[];
}

export interface MalformedSkill {
  name: string;
  cause: string;
  untrusted: boolean;
}

const MAX_SKILL_BYTES = 256 * 1024;

/** By a file's key, which changes with its content. */
const readings = new WeakMap<Database, Map<number, Reading>>();

export async function readSkills(db: Database): Promise<{ skills: Skill[]; malformed: MalformedSkill[] }> {
  const known = readings.get(db);
  const fresh = new Map<number, Reading>();
  const skills: Skill[] = [];
  const malformed: MalformedSkill[] = [];
  const folders = Map.groupBy(filesIn(db, SKILLS_FOLDER), ({ path }) => path.split("/")[1] ?? "");
  for (const [name, files] of folders) {
    const path = `${SKILLS_FOLDER}/${name}/SKILL.md`;
    const file = files.find((each) => each.path === path);
    if (!file) {
      // Those are skills for plans, which the compiler reads.
      if (files.some((each) => /\.mtx$/i.test(each.path))) continue;
      const cause = `A skill is a folder with a file named exactly SKILL.md, and there is no ${path}.`;
      malformed.push({ name, cause, untrusted: files.some(({ untrusted }) => untrusted) });
      continue;
    }
    const reading = known?.get(file.key) ?? (await read(db, name, file));
    fresh.set(file.key, reading);
    if ("cause" in reading) malformed.push({ name, ...reading, untrusted: file.untrusted });
    else skills.push({ name, ...reading, file, others: files.filter((each) => each !== file) });
  }
  readings.set(db, fresh);
  return { skills, malformed };
}

async function read(db: Database, name: string, file: StoredFile): Promise<Reading> {
  if (file.fault) return { cause: file.fault };
  if (file.size > MAX_SKILL_BYTES)
    return {
      cause: `It is over ${MAX_SKILL_BYTES / 1024} KB. Move the details to other files in its folder.`,
    };
  return parseSkill(name, readFileText(db, file)).catch((error: Error) => ({ cause: error.message }));
}
