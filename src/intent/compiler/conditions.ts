import type { Block, Comparison, Condition, Scalar, SlotType, Statement } from "../script/skill.ts";
import { scalarIn } from "../script/slot-values.ts";
import type { Slots } from "./slots.ts";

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

/** A condition on an empty slot is false. On a list it is true if it holds for any item, or with `!=` for every item. */
export function evaluateCondition(condition: Condition, { verb, confidence, slots }: ScriptState): boolean {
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

export function isBlockStatement(statement: Statement): statement is Block {
  return statement.do === "on";
}

/** Texts come from a model's reading of prose, which keeps no one spelling. */
function comparable(value: Scalar, { name }: SlotType): Scalar {
  if (typeof value !== "string" || name === "enum") return value;
  return name === "iso8601" ? Date.parse(value) : value.trim().toLowerCase();
}
