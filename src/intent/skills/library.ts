import {
  type Actor,
  type AgentConfig,
  filesIn,
  matchesAny,
  readFileText,
  type StoredFile,
} from "../../actor/index.ts";
import { type Database, UserError } from "../../platform/index.ts";
import {
  checkSkill,
  describeDiagnostics,
  MAX_SKILL_BYTES,
  shippedSkill,
  TOO_LARGE,
} from "../script/check.ts";
import { GENERAL_SKILL, type PlanSkill } from "../script/skill.ts";
import compareOptions from "./built-in/compare-options.mtx";
import general from "./built-in/general.mtx";
import pageMonitor from "./built-in/page-monitor.mtx";
import prepareReminder from "./built-in/prepare-reminder.mtx";
import researchBrief from "./built-in/research-brief.mtx";
import weeklyReview from "./built-in/weekly-review.mtx";

export const SKILLS_FOLDER = "skills";

export interface LibrarySkill {
  skill: PlanSkill;
  source: string;
  /** "built-in", or its path in the workspace. */
  origin: string;
  untrusted: boolean;
}

type Reading = Pick<LibrarySkill, "skill" | "source"> | { cause: string };

const SOURCES = [researchBrief, weeklyReview, pageMonitor, prepareReminder, compareOptions, general];
const BUILT_IN: LibrarySkill[] = SOURCES.map((source) => ({
  skill: shippedSkill(source),
  source,
  origin: "built-in",
  untrusted: false,
}));

/** By a file's key, which changes with its content. */
const readings = new WeakMap<Database, Map<number, Reading>>();

export interface SkillAudience {
  private: boolean;
  agent?: Pick<AgentConfig, "skills">;
}

interface Library {
  skills: LibrarySkill[];
  failed: { path: string; cause: string; untrusted: boolean }[];
}

/** The owner's files are absent from a shared conversation. In a private one, they replace built-in skills of the same id. */
export function listSkills({ db }: Actor, audience: SkillAudience): Library {
  const { skills, failed } = audience.private ? withOwn(db) : { skills: BUILT_IN, failed: [] };
  // The general skill gives an agent nothing that its tools do not.
  const isAllowed = ({ skill: { id } }: LibrarySkill): boolean =>
    id === GENERAL_SKILL || matchesAny(audience.agent?.skills, id);
  return { skills: skills.filter(isAllowed), failed };
}

function withOwn(db: Database): Library {
  const known = readings.get(db);
  const fresh = new Map<number, Reading>();
  const own = new Map<string, LibrarySkill>();
  const failed: Library["failed"] = [];
  for (const file of filesIn(db, SKILLS_FOLDER).filter(({ path }) => /\.mtx$/i.test(path))) {
    const { key, path, untrusted } = file;
    const reading = known?.get(key) ?? read(db, file);
    fresh.set(key, reading);
    const twin = "skill" in reading && own.get(reading.skill.id);
    if ("cause" in reading) failed.push({ path, untrusted, ...reading });
    else if (twin)
      failed.push({ path, untrusted, cause: `${twin.origin} has the same id. Give this one another.` });
    else own.set(reading.skill.id, { ...reading, origin: path, untrusted });
  }
  readings.set(db, fresh);
  return { skills: [...own.values(), ...BUILT_IN.filter(({ skill }) => !own.has(skill.id))], failed };
}

export function findSkill(actor: Actor, audience: SkillAudience, id: string): LibrarySkill {
  const { skills, failed } = listSkills(actor, audience);
  const found = skills.find(({ skill }) => skill.id === id);
  const broken = failed.find(({ path }) =>
    path
      .replace(/\.mtx$/i, "")
      .split("/")
      .includes(id),
  );
  // A built-in skill must not run in place of the user's own version of it, just because that has a typo.
  if (found && !(broken && found.origin === "built-in")) return found;
  if (broken) {
    const cause = broken.untrusted ? "Check it with dormouse skill check." : broken.cause;
    throw new UserError("invalid", `The skill "${id}" has errors.\n${cause}`);
  }
  const ids = skills.filter(({ untrusted }) => !untrusted).map(({ skill }) => skill.id);
  throw new UserError("not_found", `There is no skill "${id}". Those here are: ${ids.join(", ") || "none"}.`);
}

function read(db: Database, file: StoredFile): Reading {
  if (file.fault) return { cause: file.fault };
  if (file.size > MAX_SKILL_BYTES) return { cause: describeDiagnostics([TOO_LARGE]) };
  const source = readFileText(db, file);
  const checked = checkSkill(source);
  return "skill" in checked
    ? { skill: checked.skill, source }
    : { cause: describeDiagnostics(checked.faults) };
}
