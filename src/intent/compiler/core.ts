// How prose becomes an intent is itself MatrixScript, run by the same interpreter as any skill.
import { shippedSkill } from "../script/check.ts";
import type { PlanSkill, SlotValue } from "../script/skill.ts";
import clarify from "./core/clarify.mtx";
import confidence from "./core/confidence.mtx";
import frame from "./core/frame.mtx";
import verb from "./core/verb.mtx";
import { interpolator } from "./interpolate.ts";
import { type ProcedureOutcome, runProcedure, type ScriptState } from "./interpreter.ts";
import { Slots } from "./slots.ts";

const CORE = {
  verb: shippedSkill(verb),
  frame: shippedSkill(frame),
  confidence: shippedSkill(confidence),
  clarify: shippedSkill(clarify),
} satisfies Record<string, PlanSkill>;

export interface CoreOutcome extends ProcedureOutcome {
  /** Its prompts as one. */
  system: string;
  user: string;
  /** What its `clarify` asks, if it reached one. */
  question: string | undefined;
}

export async function runCore(
  name: keyof typeof CORE,
  known: Omit<ScriptState, "slots">,
  inputs: Record<string, SlotValue | null | undefined>,
): Promise<CoreOutcome> {
  const skill = CORE[name];
  const situation = { ...known, slots: new Slots(skill.inputs, new Map(Object.entries(inputs))) };
  const outcome = await runProcedure(skill, situation);
  const { prompts } = outcome.procedure;
  const asked = outcome.clarifications[0]?.prompt;
  return {
    ...outcome,
    system: prompts.map(({ system }) => system).join("\n"),
    user: prompts
      .map(({ user }) => user)
      .join("\n\n")
      .trim(),
    question: asked && interpolator(situation)(asked),
  };
}
