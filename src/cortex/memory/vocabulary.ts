import { z } from "zod";

/** Goes up when a word is added, dropped or given another meaning. Each intent is journaled with it. */
export const VOCABULARY_VERSION = 1;

export const VERBS = [
  "find",
  "acquire",
  "build",
  "modify",
  "deliver",
  "analyze",
  "negotiate",
  "schedule",
  "monitor",
  "delegate",
] as const;

export const OBJECT_KINDS = [
  "service",
  "model",
  "agent",
  "knowledge",
  "intent",
  "asset",
  "plan",
  "capability",
] as const;

export const MEMORY_TYPES = [
  "identity",
  "fact",
  "preference",
  "belief",
  "event",
  "goal",
  "constraint",
  "capability",
  "pattern",
] as const;

export const Moment = z.union([z.iso.datetime({ offset: true, local: true }), z.iso.date()], {
  error: "must be an ISO 8601 date or time, such as 2027-01-31",
});

const vocabulary = (words: readonly string[]) =>
  z
    .string()
    .regex(
      new RegExp(`^(${words.join("|")}|x:[\\w.:/-]{1,40})$`),
      `must be ${words.join(", ")} or start with "x:"`,
    );

export const Verb = vocabulary(VERBS);
export const ObjectKind = vocabulary(OBJECT_KINDS);
