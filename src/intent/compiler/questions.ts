import type { Clarify, PlanSkill } from "../script/skill.ts";
import type { ScriptState } from "./conditions.ts";
import type { IntentQuestion } from "./intent.ts";
import { interpolator } from "./interpolate.ts";
import { clarificationsIn } from "./interpreter.ts";
import { toSlotLabel } from "./slots.ts";

/** More than this are not answered in one message. Those that block come first. */
const MAX_QUESTIONS = 5;

/** One for each gap that matters. With no gaps, what the skill asks when it is unsure, which may be nothing. */
export function questionsFor(
  skill: PlanSkill,
  situation: ScriptState,
  reached: readonly Clarify[],
): IntentQuestion[] {
  const { slots } = situation;
  const fill = interpolator(situation);
  const wordings = Map.groupBy(
    [...reached, ...clarificationsIn(skill.procedure, situation)],
    ({ slot }) => slot,
  );
  const gaps = new Map(
    slots.unknowns.filter(({ severity }) => severity !== "optional").map((gap) => [gap.slot, gap]),
  );
  const worded = [...wordings.keys()].filter((name) => gaps.size === 0 || slots.get(name) === undefined);

  const questionOf = (name: string): IntentQuestion => {
    const [slot, gap, wording] = [slots.declared(name), gaps.get(name), wordings.get(name)?.[0]];
    const plain = `What should the ${toSlotLabel(name)} be?${slot?.hint ? ` (${slot.hint})` : ""}`;
    const prompt = wording?.prompt ? fill(wording.prompt) : plain;
    return {
      slot: name,
      prompt: slots.isRefused(name) ? `${gap?.reason} ${prompt}` : prompt,
      options: wording?.options.length ? wording.options : (slot?.type.members ?? []),
      required: gap?.severity === "blocking" || wording?.required === true,
    };
  };
  return [...new Set([...gaps.keys(), ...worded])]
    .map(questionOf)
    .sort((a, b) => Number(b.required) - Number(a.required))
    .slice(0, MAX_QUESTIONS);
}
