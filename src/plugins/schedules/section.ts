import { z } from "zod";
import type { Actor } from "../../actor/interfaces/actor.ts";
import { configOf, Name, namedEntries } from "../../actor/config/config.ts";
import type { Section } from "../../actor/interfaces/config-section.ts";
import { checkTerms, JobTerms, termsOf } from "../../actor/triggers/terms.ts";
import { Refusal } from "../../platform/errors.ts";
import { checkPlan, replaceSchedule, Text, timingFor } from "./schedules.ts";
import { DECLARED, findSchedule, removeSchedule } from "./store.ts";
import { KINDS } from "./tables.ts";
import { When } from "./when.ts";

const MOST = 100;

const Entry = z.strictObject({
  kind: z.enum(KINDS).default("task"),
  text: Text,
  ...When.shape,
  ...JobTerms.shape,
});
type Entry = z.infer<typeof Entry>;

export const schedulesSection: Section<Record<string, Entry>> = {
  key: "schedules",
  schema: namedEntries(Name, Entry, MOST, "schedules"),
  *check(entries, read, actor) {
    const before = configOf(actor, schedulesSection);
    checkPlan(actor, Object.keys(entries).length - Object.keys(before).length);
    for (const [name, entry] of Object.entries(entries)) {
      yield* checkTerms(`schedules.${name}`, entry, read, actor);
      // A time that has passed since it was applied is no fault.
      if (!sameTime(entry, before[name])) yield* checkTime(actor, `schedules.${name}`, entry);
    }
  },
  apply(actor, entries, before) {
    for (const name of Object.keys(before)) {
      if (!Object.hasOwn(entries, name)) removeSchedule(actor, DECLARED + name);
    }
    for (const [name, entry] of Object.entries(entries)) {
      const id = DECLARED + name;
      const old = findSchedule(actor.db, id);
      const timing = old && sameTime(entry, before[name]) ? old : timingFor(actor, entry);
      const { home, ...setup } = termsOf(actor, entry, entry.text);
      const { kind, text } = entry;
      const stays = entry.to && entry.to === before[name]?.to && !home;
      // Its chat is unlinked now, and may be linked again.
      const conversation = (stays ? old?.conversation : home?.conversation) ?? null;
      replaceSchedule(actor, old, {
        ...timing,
        id,
        kind,
        text,
        untrusted: false,
        conversation,
        scope: "owner",
        setup,
      });
    }
  },
};

function sameTime(entry: Entry, old: Entry | undefined): boolean {
  return old !== undefined && When.keyof().options.every((key) => entry[key] === old[key]);
}

function checkTime(actor: Actor, path: string, entry: Entry): string[] {
  try {
    timingFor(actor, entry);
    return [];
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return [`${path}${/^\w+:/.test(error.message) ? "." : ": "}${error.message}`];
  }
}
