// A plan that worked is remembered by its shape alone, which holds nobody's words and nothing from outside.

import { createMemory, findMemories, type MemoryView, reviseMemory } from "../../cortex/index.ts";
import { type Database, hash } from "../../platform/index.ts";
import type { PlanDocument } from "../plans/document/document.ts";
import { getLeaves, type PlanLeaf } from "../plans/document/outline.ts";
import { GENERAL_SKILL } from "../script/skill.ts";

const TAG = "plan";
const MAX_STEPS = 30;
const OFFERED = 3;

/** The same shape again counts as one more success of the same pattern. */
export function learnPattern(db: Database, view: MemoryView, document: PlanDocument): void {
  const { frame, compiledWith } = document.intent;
  const skill = compiledWith.skill.id;
  // The general skill's plans have nothing in common, so a pattern from one would mislead the next.
  if (skill === GENERAL_SKILL) return;
  const steps = getLeaves(document)
    .slice(0, MAX_STEPS)
    .map(({ leaf }) => describeStep(leaf));
  const statement = `A plan that worked, to ${frame.verb} with the skill ${skill}`;
  const tag = `${TAG}:${hash("pattern", statement, ...steps).slice(0, 12)}`;
  const [known] = findMemories(db, view, { type: "pattern", tag, text: skill }).take(1);
  const data = known?.version.data;
  if (known && data?.type === "pattern")
    reviseMemory(db, view, known.id, { data: { ...data, successes: data.successes + 1 }, author: "agent" });
  else
    createMemory(
      db,
      view,
      { data: { type: "pattern", statement, steps, successes: 1 }, author: "agent" },
      { tags: [TAG, tag] },
    );
}

export function listPatterns(db: Database, view: MemoryView, skill: string): string[] {
  return findMemories(db, view, { type: "pattern", tag: TAG, text: skill })
    .filter(({ text, version }) => !version.untrusted && text.includes(skill))
    .take(OFFERED)
    .map(({ text }) => text)
    .toArray();
}

function describeStep(leaf: PlanLeaf): string {
  if (leaf.kind === "tool_call") return `call ${leaf.tool}`;
  if (leaf.kind === "sub_dispatch")
    return `sub-agent with ${leaf.tools.slice(0, 5).join(", ") || "no tools"}`;
  return leaf.kind === "gate" ? "ask the user" : "model step";
}
