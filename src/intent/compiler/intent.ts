import { z } from "zod";
import { ObjectKind, Verb } from "../../cortex/index.ts";
import { SEVERITIES, STEP_KINDS } from "../script/skill.ts";

const Sentence = z.string().trim().min(1).max(1000);
const Scalar = z.union([z.string(), z.number(), z.boolean()]);

export const IntentFrame = z.object({
  verb: Verb,
  objects: z.array(z.object({ kind: ObjectKind, ref: Sentence })).max(20),
  constraints: z.array(z.object({ statement: Sentence, hard: z.boolean() })).max(20),
  criteria: z.array(Sentence).max(20).describe("What must be true once it has succeeded"),
  preferences: z.array(Sentence).max(20),
});

export const Unknown = z.object({ slot: z.string(), severity: z.enum(SEVERITIES), reason: z.string() });
export type Unknown = z.infer<typeof Unknown>;

export const PinnedTool = z.object({
  uri: z.string(),
  name: z.string().describe("As the agent calls it"),
  schemaHash: z.string(),
});
export type PinnedTool = z.infer<typeof PinnedTool>;

/** What the user wants, typed. A plan is made from this alone. */
export const Intent = z.object({
  vocabulary: z.int(),
  prose: z.string().describe("The request, with the answers and corrections since"),
  // The user's standing rules join the constraints, however many and long they are.
  frame: IntentFrame.extend({ constraints: z.array(z.object({ statement: z.string(), hard: z.boolean() })) }),
  slots: z.record(z.string(), z.union([Scalar, z.array(Scalar)])),
  unknowns: z.array(Unknown),
  references: z
    .array(z.object({ memory: z.string(), text: z.string(), slot: z.string().optional() }))
    .describe("The memories that it rests on"),
  confidence: z.number().min(0).max(1),
  budget: z.object({ tokens: z.int().positive() }).nullable(),
  deadline: z.iso.datetime().nullable(),
  procedure: z
    .object({
      prompts: z.array(z.object({ system: z.string(), user: z.string() })),
      kind: z.enum(STEP_KINDS).optional(),
      outputs: z.int().positive().optional(),
    })
    .describe("What the skill's matching blocks tell the planner"),
  tools: z.array(PinnedTool),
  subSkills: z.array(z.object({ id: z.string(), version: z.string(), hash: z.string() })),
  untrusted: z.boolean().describe("Text from outside went into it"),
  compiledWith: z.object({
    skill: z.object({ id: z.string(), version: z.string(), hash: z.string() }),
    model: z.string(),
    cortexRoot: z.string(),
  }),
});
export type Intent = z.infer<typeof Intent>;

export const IntentQuestion = z.object({
  slot: z.string().optional(),
  prompt: z.string(),
  options: z.array(z.string()),
  required: z.boolean(),
});
export type IntentQuestion = z.infer<typeof IntentQuestion>;

/** Some questions, and the user's one reply to them in their own words. */
export const Round = z.object({ questions: z.array(IntentQuestion), answer: z.string() });
export type Round = z.infer<typeof Round>;
