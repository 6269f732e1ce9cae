import { z } from "zod";
import {
  type Actor,
  ConfigName,
  type ConfigSection,
  checkJobOptions,
  getConfig,
  JobOptions,
  namedEntries,
  resolveJobOptions,
} from "../../actor/index.ts";
import { UserError } from "../../platform/index.ts";
import { checkScheduleLimit, replaceSchedule, ScheduleText, timingFor } from "./schedules.ts";
import { DECLARED, findSchedule, removeSchedule } from "./store.ts";
import { KINDS } from "./tables.ts";
import { FieldError, When } from "./when.ts";

const MAX_SCHEDULES = 100;

const Entry = z.strictObject({
  kind: z.enum(KINDS).default("task"),
  text: ScheduleText,
  ...When.shape,
  ...JobOptions.shape,
});
type Entry = z.infer<typeof Entry>;

export const schedulesSection: ConfigSection<Record<string, Entry>> = {
  key: "schedules",
  hasOwnMerger: true,
  schema: namedEntries(ConfigName, Entry, MAX_SCHEDULES, "schedules"),
  *check(entries, read, actor) {
    const before = getConfig(actor, schedulesSection);
    checkScheduleLimit(actor, Object.keys(entries).length - Object.keys(before).length);
    for (const [name, entry] of Object.entries(entries)) {
      yield* checkJobOptions(`schedules.${name}`, entry, read, actor);
      // An unchanged time is not checked again, since it may be in the past by now.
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
      const { home, ...setup } = resolveJobOptions(actor, entry, entry.text);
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
    if (!(error instanceof UserError)) throw error;
    return [`${path}${error instanceof FieldError ? "." : ": "}${error.message}`];
  }
}
