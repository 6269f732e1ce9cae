import { z } from "zod";
import { Moment } from "../../cortex/memory/vocabulary.ts";
import type { Scalar, SkillSlot, SlotType, SlotValue } from "./skill.ts";

const SCALARS = new Map<string, { shape: z.ZodType<Scalar>; example: string }>([
  ["string", { shape: z.string(), example: "a text" }],
  ["uint", { shape: z.int().min(0), example: "a whole number, such as 3" }],
  ["float", { shape: z.number(), example: "a number, such as 0.5" }],
  ["bool", { shape: z.boolean(), example: "true or false" }],
  ["iso8601", { shape: Moment, example: "a date or time, such as 2027-01-31 or 2027-01-31T09:00" }],
]);

export const TYPE_NAMES = [...SCALARS.keys()];

export function typeIn(text: string): SlotType {
  const [, name = "", members, list] = /^([^<[]*)(?:<(.*)>)?(\[\])?$/s.exec(text) ?? [];
  return { name, members: members?.split("|") ?? [], list: list !== undefined };
}

export function isNumeric({ name }: SlotType): boolean {
  return name === "uint" || name === "float";
}

export function getTypeExample({ name }: SlotType): string {
  return SCALARS.get(name)?.example ?? "a text";
}

/** A named type is a text. Its name tells the model what kind. */
export function toSlotSchema({ name, members, list }: SlotType): z.ZodType<SlotValue> {
  const item = name === "enum" ? z.enum(members) : (SCALARS.get(name)?.shape ?? z.string());
  return list ? z.array(item) : item;
}

/** One value of a type, or one item of a list. Undefined if the text is none. */
export function scalarIn(text: string, type: SlotType): Scalar | undefined {
  if (type.name === "enum") return type.members.includes(text) ? text : undefined;
  if (type.name === "bool") return text === "true" || text === "false" ? text === "true" : undefined;
  const typed = isNumeric(type) ? numberIn(text) : text;
  return SCALARS.has(type.name) ? SCALARS.get(type.name)?.shape.safeParse(typed).data : text;
}

export function numberIn(text: string): number | undefined {
  return /^-?(\d+(\.\d*)?|\.\d+)$/.test(text) && Number.isFinite(Number(text)) ? Number(text) : undefined;
}

/** Items are split at commas, or at spaces if there are none. */
export function itemsIn(text: string): string[] {
  const inner = text.replace(/^\[(.*)\]$/s, "$1");
  return inner
    .split(inner.includes(",") ? "," : /\s/)
    .map((item) => item.trim())
    .filter(Boolean);
}

/** How a value is over its slot's `max`, if it is. */
export function describeExcess(value: SlotValue, { max }: Pick<SkillSlot, "max">): string | undefined {
  if (max === undefined || typeof value === "boolean") return undefined;
  if (typeof value === "number") return value > max ? `can be at most ${max}` : undefined;
  const unit = Array.isArray(value) ? "items" : "characters";
  return [...value].length > max ? `can have at most ${max} ${unit}` : undefined;
}
