import { z } from "zod";
import { findClosestWord } from "../../../platform/did-you-mean.ts";
import { UserError } from "../../../platform/errors.ts";
import { inlineCode } from "../../../platform/markdown.ts";
import { getTimeZone, localTime, setTimeZone, TimeZone, updateProfile } from "../../account/profile.ts";
import { trackChange } from "../../approvals/track-change.ts";
import type { Command } from "../../interfaces/command.ts";
import type { Plugin } from "../../interfaces/plugin.ts";
import { tool } from "../../interfaces/tool.ts";
import type { Undoable } from "../../interfaces/undoable.ts";
import { profileEndpoints } from "./endpoints.ts";

const undoableZone: Undoable<{ zone: string }> = {
  kind: "time zone",
  read({ db }) {
    const zone = getTimeZone(db);
    return zone ? { zone } : null;
  },
  describe: (_actor, _ref, before, after) =>
    `Set your time zone to ${inlineCode(after?.zone ?? "")}.${before ? ` It was ${inlineCode(before.zone)}.` : ""}`,
  restore: ({ db }, _ref, before) => updateProfile(db, { timezone: before?.zone ?? null }),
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
    return `Done. For the user it is ${localTime(Date.now(), getTimeZone(db))}.`;
  },
});

const timezone: Command = {
  name: "timezone",
  usage: "[zone or city]",
  summary: "Show or set your time zone",
  access: "private",
  run({ actor: { db } }, words) {
    if (words) setTimeZone(db, zoneNamed(words));
    const zone = getTimeZone(db);
    return zone
      ? `For you it is ${localTime(Date.now(), zone)}.`
      : "I do not know your time zone, and use UTC. Send one, as in /timezone Europe/Berlin.";
  },
};

function zoneNamed(words: string): string {
  const typed = words.slice(0, 64).replace(/\s+/g, "_").toLowerCase();
  if (TimeZone.safeParse(typed).success) return typed;
  const zones = new Map(Intl.supportedValuesOf("timeZone").map((zone) => [getZoneCity(zone), zone]));
  const zone = zones.get(getZoneCity(typed));
  if (zone) return zone;
  const meant = findClosestWord(getZoneCity(typed), [...zones.keys()]);
  const advice = meant?.close
    ? `Did you mean ${zones.get(meant.word)}?`
    : "Give an IANA name, such as Europe/Berlin.";
  throw new UserError("invalid", `${inlineCode(words.slice(0, 64))} is not a time zone. ${advice}`);
}

function getZoneCity(zone: string): string {
  return zone.replace(/^.*\//, "").normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
}

export const profile: Plugin = {
  name: "profile",
  priority: 3,
  tools: [setZone],
  commands: [timezone],
  data: { undo: [undoableZone] },
  http: { endpoints: profileEndpoints },
};
