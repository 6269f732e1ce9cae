import type { Clarify, FailureReason, PlanSkill, Severity } from "../script/skill.ts";
import { runCore } from "./core.ts";
import type { IntentQuestion, Round } from "./intent.ts";
import { interpolator } from "./interpolate.ts";
import { clarificationsIn, type ProcedureOutcome, type ScriptState } from "./interpreter.ts";
import { toSlotLabel } from "./slots.ts";

export interface NeedsAnswers {
  status: "questions";
  questions: IntentQuestion[];
}

export interface Failed {
  status: "failed";
  reason: FailureReason;
  /** For the user. It ends with what the skill suggests. */
  message: string;
}

/** More than this are not answered in one message. Those that block come first. */
const MAX_QUESTIONS = 5;

/** The confidence to go on with, or else why not. */
export async function judgeConfidence(
  skill: PlanSkill,
  situation: ScriptState,
  outcome: ProcedureOutcome,
  said: readonly Round[],
  question: string | null,
): Promise<{ confidence: number } | NeedsAnswers | Failed> {
  if (outcome.failure) {
    const { name, reason, suggest = `The skill ends this request as ${name}` } = outcome.failure;
    return { status: "failed", reason, message: sentences([suggest]) };
  }
  const gaps = (wanted: Severity): string[] =>
    situation.slots.unknowns.filter(({ severity }) => severity === wanted).map(({ reason }) => reason);
  const counts = {
    rounds: said.filter(({ questions }) => questions.length > 0).length,
    blocking: gaps("blocking").length,
    preferred: gaps("preferred").length,
  };
  const { confidence } = await runCore(
    "confidence",
    { ...situation, confidence: outcome.confidence },
    { ...counts, doubted: outcome.doubted },
  );
  const judged = { ...situation, confidence };
  const next = await runCore("clarify", judged, { ...counts, question });
  if (next.failure)
    return failed(skill, next.failure.reason, sentences([next.failure.suggest, ...gaps("blocking")]));
  if (!next.question) return { confidence };
  const questions = questionsFor(skill, judged, outcome.clarifications);
  return {
    status: "questions",
    questions: questions.length > 0 ? questions : [{ prompt: next.question, options: [], required: true }],
  };
}

/** One for each gap that matters. With no gaps, what the skill asks when it is unsure, which may be nothing. */
function questionsFor(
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

export function failed({ failureModes }: PlanSkill, reason: FailureReason, cause: string): Failed {
  const advice = failureModes.find((mode) => mode.reason === reason)?.suggest;
  return { status: "failed", reason, message: sentences([cause, advice]) };
}

function sentences(texts: readonly (string | undefined)[]): string {
  return texts.flatMap((text) => (text ? text.replace(/(?<![.!?])$/, ".") : [])).join(" ");
}
