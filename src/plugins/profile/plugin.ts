import { z } from "zod";
import { trackChange, type Undoable } from "../../actor/changes/track.ts";
import { type Command, literal } from "../../actor/command.ts";
import type { Forgetter } from "../../actor/forget.ts";
import { nearest } from "../../actor/nearest.ts";
import { type Plugin, tool } from "../../actor/plugin.ts";
import {
  localTime,
  nameAdopted,
  profileOf,
  reviseProfile,
  setTimeZone,
  TimeZone,
  timeZoneOf,
} from "../../actor/profile.ts";
import { profile as table } from "../../actor/tables.ts";
import { Refusal } from "../../cortex/refusal.ts";
import { profileEndpoints } from "./endpoints.ts";

const undoableZone: Undoable<{ zone: string }> = {
  kind: "time zone",
  read({ db }) {
    const zone = timeZoneOf(db);
    return zone ? { zone } : null;
  },
  describe: (_actor, _ref, before, after) =>
    `Set your time zone to ${literal(after?.zone ?? "")}.${before ? ` It was ${literal(before.zone)}.` : ""}`,
  restore: ({ db }, _ref, before) => reviseProfile(db, { timezone: before?.zone ?? null }),
};

/** A browser sends its zone with each message. Elsewhere this is how the user's gets known. */
export const setZone = tool({
  name: "set_timezone",
  description: "Set the user's time zone, when they say where they are.",
  parameters: z.object({ timezone: TimeZone.describe("Such as Europe/Berlin") }),
  effect: "write",
  visible: () => true,
  run(context, { timezone }) {
    const { db } = context.actor;
    trackChange(context, undoableZone, "of the user", () => setTimeZone(db, timezone));
    return `Done. For the user it is ${localTime(Date.now(), timeZoneOf(db))}.`;
  },
});

const timezone: Command = {
  name: "timezone",
  usage: "[zone or city]",
  summary: "Show or set your time zone",
  access: "private",
  run({ actor: { db } }, words) {
    if (words) setTimeZone(db, zoneNamed(words));
    const zone = timeZoneOf(db);
    return zone
      ? `For you it is ${localTime(Date.now(), zone)}.`
      : "I do not know your time zone, and use UTC. Send one, as in /timezone Europe/Berlin.";
  },
};

function zoneNamed(words: string): string {
  const typed = words.slice(0, 64).replace(/\s+/g, "_").toLowerCase();
  if (TimeZone.safeParse(typed).success) return typed;
  const zones = new Map(Intl.supportedValuesOf("timeZone").map((zone) => [cityOf(zone), zone]));
  const zone = zones.get(cityOf(typed));
  if (zone) return zone;
  const meant = nearest(cityOf(typed), [...zones.keys()]);
  const advice = meant?.close
    ? `Did you mean ${zones.get(meant.word)}?`
    : "Give an IANA name, such as Europe/Berlin.";
  throw new Refusal("invalid", `${literal(words.slice(0, 64))} is not a time zone. ${advice}`);
}

function cityOf(zone: string): string {
  return zone.replace(/^.*\//, "").normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
}

const nameForgetter: Forgetter = {
  tables: [table],
  *find({ db }, { touches }) {
    const text = profileOf(db)?.name;
    if (text && touches(text))
      yield { item: { kind: "setting", id: "name", text }, erase: () => reviseProfile(db, { name: "" }) };
  },
};

export const profile: Plugin = {
  tools: [setZone],
  commands: [timezone],
  endpoints: profileEndpoints,
  undoables: [undoableZone],
  forgetters: [nameForgetter],
  holding: { tables: [], marks: [nameAdopted] },
};
