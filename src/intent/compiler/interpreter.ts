import { UserError } from "../../platform/index.ts";
import type {
  Block,
  Clarify,
  Comparison,
  Condition,
  FailureMode,
  PlanSkill,
  PromptStatement,
  Resolve,
  Scalar,
  SlotType,
  Statement,
} from "../script/skill.ts";
import { scalarIn } from "../script/slot-values.ts";
import type { Intent } from "./intent.ts";
import { interpolator } from "./interpolate.ts";
import type { ResolvedMemory, Slots } from "./slots.ts";

/** All that a condition or a template can see. */
export interface ScriptState {
  prose: string;
  verb: string;
  confidence: number;
  bundle: string;
  slots: Slots;
}

const TESTS: Record<Comparison, (a: Scalar, b: Scalar) => boolean> = {
  "=": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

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
    .filter((statement) => statement.do === "on")
    .filter(({ condition }) => evaluateCondition(condition, situation))
    .map((block) => clarificationsIn(block.body, situation))
    .find((found) => found.length > 0);
  return [...body.filter((statement) => statement.do === "clarify"), ...(nested ?? [])];
}

/** A condition on an empty slot is false. On a list it is true if it holds for any item, or with `!=` for every item. */
function evaluateCondition(condition: Condition, { verb, confidence, slots }: ScriptState): boolean {
  if (condition.test === "otherwise") return true;
  if (condition.test === "unknown") return slots.isBlocked;
  const test = TESTS[condition.is];
  if (condition.test !== "slot")
    return condition.test === "verb"
      ? test(verb, condition.value)
      : test(confidence, Number(condition.value));
  const [value, type] = [slots.get(condition.slot), slots.declared(condition.slot)?.type];
  const wanted = type && scalarIn(condition.value, type);
  if (value === undefined || !type || wanted === undefined) return false;
  const passes = (item: Scalar): boolean => test(comparable(item, type), comparable(wanted, type));
  return condition.is === "!=" ? [value].flat().every(passes) : [value].flat().some(passes);
}

/** Texts come from a model's reading of prose, which keeps no one spelling. */
function comparable(value: Scalar, { name }: SlotType): Scalar {
  if (typeof value !== "string" || name === "enum") return value;
  return name === "iso8601" ? Date.parse(value) : value.trim().toLowerCase();
}
