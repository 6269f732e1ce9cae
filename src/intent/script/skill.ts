import type { MEMORY_TYPES } from "../../cortex/memory/vocabulary.ts";

/** The id of the skill that takes whatever no other does. It may use any tool of the conversation. */
export const GENERAL_SKILL = "general";

export const FAILURE_REASONS = [
  "unknown_information",
  "policy_violation",
  "out_of_budget",
  "out_of_scope",
  "ambiguous_request",
  "tool_failure",
  "external_failure",
  "timeout",
  "cancelled_by_user",
  "correction_invalid",
] as const;
export const FAILURE_ACTIONS = ["fail", "retry", "gate"] as const;
export const STEP_KINDS = [
  "reason",
  "code",
  "summarize",
  "write",
  "transform",
  "classify",
  "hard_reason",
] as const;
export const SEVERITIES = ["blocking", "preferred", "optional"] as const;

export type FailureReason = (typeof FAILURE_REASONS)[number];
export type MemoryKind = (typeof MEMORY_TYPES)[number];
export type StepKind = (typeof STEP_KINDS)[number];
export type Severity = (typeof SEVERITIES)[number];

/** A SKILL.mtx that has passed every rule. */
export interface PlanSkill {
  hash: string;
  id: string;
  version: string;
  display: string;
  author: string;
  description: string;
  /** If empty, any core verb. */
  verbs: string[];
  inputs: SkillSlot[];
  outputs: SkillSlot[];
  /** The memories that it may be shown. If empty, none. */
  reads: MemoryKind[];
  tags: string[];
  tools: Pin[];
  subSkills: Pin[];
  procedure: Statement[];
  failureModes: FailureMode[];
}

export interface SlotType {
  /** `string`, `uint`, `float`, `bool`, `iso8601`, `enum`, or a capitalised name. */
  name: string;
  members: string[];
  list: boolean;
}

export type Scalar = string | number | boolean;
export type SlotValue = Scalar | Scalar[];

export interface SkillSlot {
  name: string;
  type: SlotType;
  required: boolean;
  default?: SlotValue | undefined;
  hint?: string | undefined;
  /** The most items of a list, the largest number, or the most characters of a text. */
  max?: number | undefined;
}

export interface Pin {
  uri: string;
  /** Between `matrix://` and the version. */
  path: string;
  version: string;
  /** The skill can do without it. */
  optional: boolean;
}

export interface FailureMode {
  name: string;
  action: (typeof FAILURE_ACTIONS)[number];
  reason: FailureReason;
  suggest?: string | undefined;
}

export type Comparison = "=" | "!=" | "<" | "<=" | ">" | ">=";

export type Condition =
  | { test: "unknown" }
  | { test: "otherwise" }
  | { test: "verb" | "confidence"; is: Comparison; value: string }
  | { test: "slot"; slot: string; is: Comparison; value: string };

export interface Resolve {
  do: "resolve";
  slot: string;
  through: "find" | "resolve" | "context";
  type?: MemoryKind | undefined;
  tags: string[];
  verb?: string | undefined;
  /** A template of the text to look for. */
  near?: string | undefined;
  limit?: number | undefined;
}

export interface Block {
  do: "on";
  condition: Condition;
  kind?: StepKind | undefined;
  outputs?: number | undefined;
  maxConfidence?: number | undefined;
  /** The name of the failure mode that a request ends in. */
  fail?: string | undefined;
  body: Statement[];
}

export interface PromptStatement {
  do: "prompt";
  system: string;
  user: string;
}

export interface Gap {
  do: "unknown";
  slot: string;
  severity: Severity;
  reason?: string | undefined;
}

export interface Clarify {
  do: "clarify";
  slot: string;
  prompt?: string | undefined;
  required: boolean;
  options: string[];
}

export type Statement = Block | PromptStatement | Resolve | Gap | Clarify;
