// A time as someone types it after /cron.
import { z } from "zod";
import { parseInput, timestamp } from "../../actor/index.ts";
import { Duration, durationMs, UserError } from "../../platform/index.ts";
import { clockIn, When } from "./when.ts";

const Delay = z.object({ in: Duration });
const ZONE = /(?:^|\s+)(UTC|[a-z]{2,}\/[a-z][\w/+-]+)$/i;
const WEEKDAY = /^(sun|mon|tue|wed|thu|fri|sat)(?:s|nes|rs|ur)?(?:days?)?$/;
const DAYS = new Map([
  ["day", "*"],
  ["weekday", "mon-fri"],
  ["weekend", "sat,sun"],
]);

/** A cron's fields may come in quotes or backticks, which keep chat clients from taking its stars for emphasis. */
export function readPhrase(words: string, now: number): When {
  const plain = words.replace(/["'`“”‘’]/g, "").trim();
  const [ending = "", timezone] = ZONE.exec(plain) ?? [];
  const time = plain.slice(0, plain.length - ending.length).replace(/^me\s+/i, "");
  return parseInput(When, { ...timeIn(time.replace(/^daily\b/i, "every day"), now), timezone });
}

function timeIn(phrase: string, now: number): When {
  const [, word = "", rest = ""] = /^(in|at|on|every)\s+(.*)$/is.exec(phrase) ?? [];
  switch (word.toLowerCase()) {
    case "in":
      return { at: timestamp(now + durationMs(parseInput(Delay, { in: withCounts(rest) }).in)) };
    case "every":
      return repeating(rest);
    case "":
      // A cron starts with no letter, and a time has no star.
      if (phrase.includes("*")) return { cron: phrase };
      if (/^[a-z]|today|day$|tomorrow|^\d{4}-\d\d-/i.test(phrase) || clockIn(phrase)) return { at: phrase };
      return phrase ? { cron: phrase } : {};
    default:
      return { at: rest };
  }
}

/** Days with a time become a cron, so that it keeps to the clock when that changes. */
function repeating(phrase: string): When {
  const [every = "", at] = phrase.split(/\s+at\s+/i);
  const days = every
    .toLowerCase()
    .split(/\s*,\s*(?:and\s+)?|\s+and\s+/)
    .map((day) => DAYS.get(day) ?? WEEKDAY.exec(day)?.[1]);
  if (days.includes(undefined) || (!at && days[0] === "*")) return { every: withCounts(every), at };
  const clock = clockIn(at ?? "");
  if (!clock) throw new UserError("invalid", `Give a time of day too, as in: every ${every} at 9:00`);
  return { cron: `${clock.minute} ${clock.hour} * * ${days}` };
}

/** "An hour and 5 minutes" as "1 hour 5 minutes". */
function withCounts(length: string): string {
  return length
    .replace(/^half an hour$/i, "30 minutes")
    .replace(/,|\band\s/gi, "")
    .replace(/^(an?\s+|one\s+)?(?=(second|minute|hour|day|week)\b)/i, "1 ");
}
