// What the JSON columns of an imported row must hold. Each asks only for what later readers take for granted.
import { z } from "zod";

const Texts = z.array(z.string());
const Words = z.looseObject({ text: z.string() });
const Call = z.object({ id: z.string(), name: z.string(), arguments: z.string() });

const Step = z.discriminatedUnion("role", [
  Words.extend({ role: z.literal("assistant"), calls: z.array(Call), notes: Texts.optional() }),
  Words.extend({ role: z.literal("tool"), call: z.string(), outcome: z.string() }),
  Words.extend({ role: z.literal("summary"), from: z.int() }),
]);

const Setup = z
  .object({
    agent: z.string(),
    model: z.string(),
    since: z.int(),
    tools: Texts,
    effects: Texts,
    chosen: Texts,
    replaces: Texts,
    revises: Texts,
    passedTo: Texts,
    done: Texts,
    home: z.object({ conversation: z.int(), scope: z.string() }),
  })
  .partial();

/** By the column's field, which means the same in every table. */
export const SHAPES: Record<string, z.ZodType> = {
  attachments: Texts,
  changed: Texts,
  choices: z.array(z.object({ label: z.string(), command: z.string() })),
  document: z.object({}),
  drewOn: Texts,
  manifest: z.object({ root: z.string(), entries: z.int() }),
  prompt: Words,
  setup: Setup,
  step: Step,
  waiting: Words.extend({ id: z.string(), role: z.string(), at: z.int(), attachments: Texts.optional() }),
};
