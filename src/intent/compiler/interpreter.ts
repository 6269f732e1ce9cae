import { UserError } from "../../platform/index.ts";
import type {
  Block,
  Clarify,
  FailureMode,
  PlanSkill,
  PromptStatement,
  Resolve,
  Statement,
} from "../script/skill.ts";
import { evaluateCondition, isBlockStatement, type ScriptState } from "./conditions.ts";
import type { Intent } from "./intent.ts";
import { interpolator } from "./interpolate.ts";
import type { ResolvedMemory } from "./slots.ts";

/** Runs a `resolve` whose templates are filled in. */
export type Resolver = (wanted: Resolve) => Promise<ResolvedMemory[]>;

export interface ProcedureOutcome {
  procedure: Intent["procedure"];
  confidence: number;
  clarifications: Clarify[];
  /** Whether a `clarify` was reached because the confidence was too low for the skill. */
  doubted: boolean;
  failure: FailureMode | undefined;
}

/** Each may ask an embedding model. */
const MAX_RESOLVES = 32;

/**
 * Runs a procedure from the top, changing the situation's slots. Of the on-blocks that stand side by side, only the
 * first that matches runs. Prompts are filled in last, so they see the slots that are resolved below them.
 */
export async function runProcedure(
  skill: PlanSkill,
  given: ScriptState,
  resolver?: Resolver,
): Promise<ProcedureOutcome> {
  const situation = { ...given };
  const { slots } = situation;
  const fill = interpolator(situation);
  const entered: Block[] = [];
  const prompts: PromptStatement[] = [];
  const clarifications: Clarify[] = [];
  let resolves = 0;
  let doubted = false;

  const resolve = async ({ near, verb, ...wanted }: Resolve): Promise<void> => {
    if (++resolves > MAX_RESOLVES)
      throw new UserError(
        "too_large",
        `The skill "${skill.id}" runs over ${MAX_RESOLVES} resolves for one request.`,
      );
    const found = await resolver?.({ ...wanted, near: near && fill(near), verb: verb && fill(verb) });
    slots.bind(wanted.slot, found ?? []);
  };

  const run = async (body: readonly Statement[]): Promise<void> => {
    let matched: Block | undefined;
    for (const statement of body) {
      if (statement.do === "prompt") prompts.push(statement);
      else if (statement.do === "resolve") await resolve(statement);
      else if (statement.do === "unknown")
        slots.markUnknown(statement.slot, statement.severity, statement.reason && fill(statement.reason));
      else if (statement.do === "clarify") {
        clarifications.push(statement);
        slots.markUnknown(statement.slot, statement.required ? "blocking" : "preferred");
        doubted ||= entered.some(
          ({ condition }) => condition.test === "confidence" && condition.is.startsWith("<"),
        );
      } else if (!matched && evaluateCondition(statement.condition, situation)) {
        matched = statement;
        entered.push(statement);
        situation.confidence = Math.min(situation.confidence, statement.maxConfidence ?? 1);
        await run(statement.body);
      }
    }
  };
  await run(skill.procedure);

  const innermost = <Key extends keyof Block>(key: Key): Block[Key] | undefined =>
    entered.findLast((block) => block[key] !== undefined)?.[key];
  return {
    procedure: {
      prompts: prompts.map(({ system, user }) => ({ system: fill(system), user: fill(user) })),
      kind: innermost("kind"),
      outputs: innermost("outputs"),
    },
    confidence: situation.confidence,
    clarifications,
    doubted,
    failure: skill.failureModes.find(({ name }) => name === innermost("fail")),
  };
}

/**
 * How a skill words its questions: by the first matching block that leads to a `clarify`. A block for the verb
 * usually stands first, and would otherwise hide the one for low confidence.
 */
export function clarificationsIn(body: readonly Statement[], situation: ScriptState): Clarify[] {
  const nested = body
    .values()
    .filter(isBlockStatement)
    .filter(({ condition }) => evaluateCondition(condition, situation))
    .map((block) => clarificationsIn(block.body, situation))
    .find((found) => found.length > 0);
  return [...body.filter((statement) => statement.do === "clarify"), ...(nested ?? [])];
}
