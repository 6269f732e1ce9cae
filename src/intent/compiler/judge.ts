import type { FailureReason, PlanSkill, Severity } from "../script/skill.ts";
import type { ScriptState } from "./conditions.ts";
import { runCore } from "./core.ts";
import type { IntentQuestion, Round } from "./intent.ts";
import type { ProcedureOutcome } from "./interpreter.ts";
import { questionsFor } from "./questions.ts";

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

export function failed({ failureModes }: PlanSkill, reason: FailureReason, cause: string): Failed {
  const advice = failureModes.find((mode) => mode.reason === reason)?.suggest;
  return { status: "failed", reason, message: sentences([cause, advice]) };
}

function sentences(texts: readonly (string | undefined)[]): string {
  return texts.flatMap((text) => (text ? text.replace(/(?<![.!?])$/, ".") : [])).join(" ");
}
