import { z } from "zod";
import { Moment, OBJECT_KINDS, ObjectKind } from "../../cortex/index.ts";
import type { PlanSkill, SkillSlot, SlotValue } from "../script/skill.ts";
import { toSlotSchema } from "../script/slot-values.ts";
import { IntentFrame } from "./intent.ts";

export const Confidence = z.number().min(0).max(1);

const { objects, constraints, criteria, preferences } = IntentFrame.shape;

const Reading = z.object({
  slots: z.record(z.string(), z.custom<SlotValue | null>()),
  objects: objects.default([]),
  constraints: constraints.default([]),
  criteria: criteria.default([]),
  preferences: preferences.default([]),
  cites: z.array(z.string()).default([]),
  budget_tokens: z.int().positive().nullable().default(null),
  deadline: Moment.nullable().default(null),
  confidence: Confidence,
  question: z.string().max(1000).nullable().default(null),
});

/** What the model makes of a request. */
export type Reading = z.infer<typeof Reading>;

/** A slot's `max` is left out: held to it, a model would change what the user asked for without saying so. */
export function readingShape({ inputs }: PlanSkill): z.ZodType<Reading> {
  const named = inputs.filter(isNamed).map(({ type }) => `x:${type.name.toLowerCase()}`);
  // Few providers can hold a text to a pattern, so the extensions on offer are listed. Any other is accepted too.
  const kind = ObjectKind.meta({
    enum: [...OBJECT_KINDS, ...new Set(named.filter((each) => ObjectKind.safeParse(each).success))],
  });
  return Reading.extend({
    slots: z.object(Object.fromEntries(inputs.map((slot) => [slot.name, slotShape(slot)]))).default({}),
    objects: z.array(objects.element.extend({ kind })).max(20).default([]),
  });
}

/** A time with no offset is on the user's clock, and a date alone means the end of that day. */
export function deadlineAt(moment: string, zone = "UTC"): number {
  if (/(Z|[+-]\d\d:\d\d)$/.test(moment)) return Date.parse(moment);
  const local = Temporal.PlainDateTime.from(moment).add({ days: moment.includes("T") ? 0 : 1 });
  return local.toZonedDateTime(zone).epochMilliseconds;
}

function slotShape(slot: SkillSlot): z.ZodType<SlotValue | null> {
  const shape = toSlotSchema(slot.type).nullable().default(null);
  const description = [isNamed(slot) && slot.type.name, slot.hint].filter(Boolean).join(": ");
  return description ? shape.describe(description) : shape;
}

function isNamed({ type }: SkillSlot): boolean {
  return /^\p{Lu}/u.test(type.name);
}
