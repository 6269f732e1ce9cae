import { z } from "zod";
import { Scope } from "../scope.ts";
import { MEMORY_TYPES, Moment, ObjectKind, Verb } from "./vocabulary.ts";

const Text = z.string().trim().min(1).max(4000);
const Phrase = z.string().trim().min(1).max(500);
const Phrases = z.array(Phrase).max(30).default([]);
const Share = z.number().min(0).max(1);

const typed = <Type extends (typeof MEMORY_TYPES)[number], Shape extends z.ZodRawShape>(
  type: Type,
  shape: Shape,
) => z.strictObject({ type: z.literal(type), ...shape });

export const DATA_SCHEMAS = [
  typed("identity", { name: Phrase, roles: Phrases }),
  typed("fact", {
    statement: Text,
    subject: Phrase.optional(),
    predicate: Phrase.optional(),
    object: Phrase.optional(),
    asOf: Moment.optional(),
  }),
  typed("preference", {
    topic: Phrase,
    value: Text,
    polarity: z.enum(["prefer", "avoid"]).default("prefer"),
    strength: Share.default(0.5),
  }),
  typed("belief", { statement: Text, stance: z.enum(["believe", "doubt", "suspect"]).default("believe") }),
  typed("event", {
    summary: Text,
    outcome: z.enum(["success", "failure", "partial"]).optional(),
    when: Moment.optional(),
  }),
  typed("goal", {
    statement: Text,
    status: z.enum(["active", "paused", "completed", "abandoned"]).default("active"),
    horizon: Phrase.optional(),
    criteria: Phrases,
  }),
  typed("constraint", {
    statement: Text,
    polarity: z.enum(["do", "dont"]).default("do"),
    strength: z.enum(["soft", "firm", "hard"]).default("firm"),
  }),
  typed("capability", { subject: Phrase, ability: Text, verified: z.boolean().default(false) }),
  typed("pattern", { statement: Text, steps: Phrases, successes: z.int().min(0).default(0) }),
] as const;

export const MemoryData = z.discriminatedUnion("type", DATA_SCHEMAS);
export type MemoryData = z.infer<typeof MemoryData>;

export const MemoryType = z.enum(MEMORY_TYPES);

/** The field that holds the gist of each type. */
export const MAIN_FIELD = {
  identity: "name",
  fact: "statement",
  preference: "value",
  belief: "statement",
  event: "summary",
  goal: "statement",
  constraint: "statement",
  capability: "ability",
  pattern: "statement",
} as const satisfies Record<MemoryData["type"], string>;

export const Frame = z.strictObject({
  verb: Verb,
  kind: ObjectKind,
  ref: Phrase.describe("A message that names this brings the memory into the prompt"),
});
export type Frame = z.infer<typeof Frame>;

export const Tag = z.string().trim().toLowerCase().min(1).max(60);

/** What can change about a memory without making a new version. */
export const MemoryHead = z.strictObject({
  scope: Scope,
  importance: z.int().min(0).max(10),
  tags: z.array(Tag).max(20),
  frames: z.array(Frame).max(4),
  pinned: z.boolean().describe("In every prompt"),
  tombstoned: z.boolean().describe("Out of use, but kept with its history"),
});
export type MemoryHead = z.infer<typeof MemoryHead>;

/** A version's confidence and period of validity. */
export const Claim = z.strictObject({ confidence: Share, validFrom: Moment, validUntil: Moment }).partial();

const MAX_TERMS = 40;

export const SearchTerms = z
  .array(z.string().trim().min(1).max(100))
  .max(MAX_TERMS)
  .describe("More words to find it by, such as its subject in other languages. No model is shown them");

export const AUTHORS = ["user", "agent", "write-back", "consolidation"] as const;

export interface MemoryDraft extends z.infer<typeof Claim> {
  data: MemoryData;
  author: (typeof AUTHORS)[number];
  /** The position of the message that it came from. */
  source?: number;
  /** It was written after reading text from outside, so it is never pinned, and taints a turn that is shown it. */
  untrusted?: boolean | undefined;
  /** More words to find it by, such as its subject in other languages. They are indexed, and not shown to a model. */
  terms?: string[] | undefined;
}

export interface MemoryVersion extends MemoryDraft {
  number: number;
  at: number;
}
