import type { Output } from "../api/routes.ts";
import { toHref } from "../route.ts";
import type { Spec } from "../ui/record.ts";

export type Graph = Output<"GET /api/edges">;
export type Memory = Graph["memories"][number];
export type MemoryType = Memory["type"];

export const AUTHORS = {
  user: "Written by you",
  agent: "Stored by the assistant",
  "write-back": "Drawn from a chat",
  consolidation: "A summary of older memories",
};

const statement: Spec = { key: "statement", label: "Statement", kind: "prose", required: true };
const date = (key: string, label: string): Spec => ({ key, label, hint: "Such as 2027-01-31", rare: true });
const VALIDITY = [date("validFrom", "Holds from"), date("validUntil", "Holds until")];

const FIELDS = {
  fact: [statement, date("asOf", "As of")],
  preference: [
    { key: "topic", label: "Topic", required: true },
    { key: "polarity", label: "You", options: ["prefer", "avoid"] },
    { key: "value", label: "What", kind: "prose", required: true },
    { key: "strength", label: "Strength", hint: "From 0 to 1", kind: "number", rare: true },
  ],
  goal: [
    statement,
    { key: "status", label: "Status", options: ["active", "paused", "completed", "abandoned"] },
    { key: "horizon", label: "By when", rare: true },
    { key: "criteria", label: "Done when", hint: "One a line", kind: "lines", rare: true },
  ],
  constraint: [
    statement,
    { key: "polarity", label: "The rule is", options: ["do", "dont"] },
    { key: "strength", label: "Strength", options: ["firm", "soft", "hard"] },
  ],
  event: [
    { key: "summary", label: "What happened", kind: "prose", required: true },
    { ...date("when", "When"), rare: false },
    { key: "outcome", label: "Outcome", options: ["success", "failure", "partial"], placeholder: "None" },
  ],
  belief: [statement, { key: "stance", label: "You", options: ["believe", "doubt", "suspect"] }],
  identity: [
    { key: "name", label: "Name", required: true },
    { key: "roles", label: "Roles", hint: "One a line", kind: "lines" },
  ],
  capability: [
    { key: "subject", label: "Who or what", required: true },
    { key: "ability", label: "Can", kind: "prose", required: true },
    { key: "verified", label: "This was seen to work", kind: "flag" },
  ],
  pattern: [
    statement,
    { key: "steps", label: "Steps", hint: "One a line", kind: "lines" },
    { key: "successes", label: "Times that it worked", kind: "number", rare: true },
  ],
} satisfies Record<MemoryType, Spec[]>;

export const TYPES = Object.keys(FIELDS) as MemoryType[];

export function getMemoryFields(type: MemoryType): Spec[] {
  return [...FIELDS[type], ...VALIDITY];
}

export function hrefOfMemory(id: string): string {
  return toHref({ page: "memory", id });
}

export function describeAudience(scope: string): string {
  return scope === "owner" ? "All your agents" : `Only the ${scope.replace(":", " ")}`;
}
