import { z } from "zod";

const SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const PART =
  /(\d+(?:\.\d+)?)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)(?![a-z])\s*/gi;
const MAX_DURATION_MS = 3660 * 86_400_000;
const FORM = "must be a length of time with its unit, such as 90s, 15m, 1h30m or 2 days";

/** A length of time as it was written. `durationMs` reads it. */
export const Duration = z
  .string(FORM)
  .trim()
  .max(40)
  .refine((text) => text !== "" && text.replace(PART, "") === "", { error: FORM, abort: true })
  .refine((text) => durationMs(text) <= MAX_DURATION_MS, "must be ten years at most");

export const Interval = Duration.refine((text) => durationMs(text) >= 1000, "must be a second at least");

export function durationMs(text: string): number {
  const seconds = text
    .toLowerCase()
    .matchAll(PART)
    .reduce((sum, [, count, unit = ""]) => sum + Number(count) * (SECONDS[unit.charAt(0)] ?? 0), 0);
  return Math.round(seconds * 1000);
}
