import { Buffer } from "node:buffer";
import { type Diagnostic, Diagnostics, ParseAborted } from "./diagnostics.ts";
import { parse } from "./parser.ts";
import type { PlanSkill } from "./skill.ts";
import type { Tree } from "./tree.ts";
import { validate } from "./validator.ts";

export const MAX_SKILL_BYTES = 256 * 1024;

export const TOO_LARGE: Diagnostic = {
  line: 1,
  column: 1,
  rule: "limit",
  message: `A skill can be at most ${MAX_SKILL_BYTES / 1024} KB.`,
  fix: "Move a part of it to a sub-skill.",
};

export type SkillCheck = { skill: PlanSkill; tree: Tree } | { faults: Diagnostic[] };

/** A SKILL.mtx as a skill, or all that is wrong with it, from the top down. */
export function checkSkill(source: string): SkillCheck {
  if (Buffer.byteLength(source) > MAX_SKILL_BYTES) return { faults: [TOO_LARGE] };
  const faults = new Diagnostics();
  try {
    const tree = parse(source, faults);
    const skill = validate(tree, faults);
    if (faults.all.length === 0) return { skill, tree };
  } catch (error) {
    if (!(error instanceof ParseAborted)) throw error;
  }
  return { faults: faults.all.sort((a, b) => a.line - b.line || a.column - b.column) };
}

/** For the files that ship with Dormouse, in which a fault is a bug. */
export function shippedSkill(source: string): PlanSkill {
  const checked = checkSkill(source);
  if ("faults" in checked) throw new Error(describeDiagnostics(checked.faults));
  return checked.skill;
}

export function describeDiagnostics(faults: readonly Diagnostic[]): string {
  return faults
    .map(
      ({ line, column, rule, message, fix }) =>
        `line ${line}, column ${column}, rule ${rule}: ${message} ${fix}`,
    )
    .join("\n");
}
