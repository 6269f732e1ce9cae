import { Buffer } from "node:buffer";
import { UserError } from "../../../platform/errors.ts";
import { inlineCode } from "../../../platform/markdown.ts";
import { getTimeZone, setTimeZone } from "../../account/profile.ts";
import type { Link } from "../../account/tables.ts";
import { applyConfig, currentConfig } from "../../config/config.ts";
import { applyMergePatch, diffConfig, formatPath, isMap, patchAt, valueAt } from "../../config/diff.ts";
import { InvalidConfig, parseConfig } from "../../config/validate.ts";
import type { ConfigDocument } from "../../config/versions.ts";
import type { Actor } from "../../interfaces/actor.ts";
import type { Merger } from "../../interfaces/merger.ts";
import { PLAIN } from "../../workspace/content.ts";
import { findFile, insertFile, readFileText } from "../../workspace/store.ts";
import { pathAside } from "./files.ts";

/** What moves as a whole or not at all: one named entry, such as an agent, or a section of plain settings. */
interface Entry {
  path: [section: string] | [section: string, name: string];
  value: unknown;
}

const COPY = ".config.json";
const MAX_NAMED = 20;

/** This account's settings win. The other's whole configuration is kept as a file, to copy from. */
export const settingsMerger: Merger<{
  key: 1;
  zone: string | undefined;
  document: ConfigDocument | undefined;
}> = {
  name: "settings",
  export(actor, after) {
    const { version, document } = currentConfig(actor);
    if (after) return [];
    return [{ key: 1, zone: getTimeZone(actor.db), document: version > 0 ? document : undefined }];
  },
  import(actor, { zone, document }, { link }) {
    const { db } = actor;
    if (zone && !getTimeZone(db)) setTimeZone(db, zone);
    if (!document) return;
    const content = { type: PLAIN, bytes: Buffer.from(JSON.stringify(document, null, 2)) };
    insertFile(db, pathAside(link, COPY), content, { uploaded: false, untrusted: false });
    actor.emit("filesChanged");
    const [own, defaults] = [currentConfig(actor).document, parseConfig(actor.sections, {})];
    const isFree = ({ path }: Entry): boolean => isSame(valueAt(own, path), valueAt(defaults, path));
    // The rooms exist already, and are taken over as they are.
    const entries = getChangedEntries(actor, document).filter(({ path }) => path[0] !== "rooms");
    adopt(actor, entries.filter(isFree));
  },
};

/** What the user has to do about the other account's configuration, in sentences. */
export function settingsNotes(actor: Actor, link: Link): string[] {
  const copy = findFile(actor.db, pathAside(link, COPY));
  if (!copy) return [];
  const { document } = currentConfig(actor);
  const { moved = [], left = [] } = Object.groupBy(
    getChangedEntries(actor, readCopy(readFileText(actor.db, copy))),
    ({ path, value }) => (isSame(valueAt(document, path), value) ? "moved" : "left"),
  );
  const notes = actor.sections
    .filter(({ key }) => moved.some(({ path }) => path[0] === key))
    .flatMap(({ noteAfterMerge }) => noteAfterMerge ?? []);
  if (left.length === 0) return notes;
  const names = left.slice(0, MAX_NAMED).map(({ path }) => inlineCode(formatPath(path)));
  const more = left.length > MAX_NAMED ? ` and ${left.length - MAX_NAMED} more` : "";
  return [
    ...notes,
    `These settings were not taken over: ${names.join(", ")}${more}. To copy from, they are in the file ${inlineCode(copy.path)}.`,
  ];
}

/** It is an ordinary file, which the user may have changed since. */
function readCopy(text: string): ConfigDocument {
  try {
    return { ...JSON.parse(text) };
  } catch {
    return {};
  }
}

/** The entries that differ from the defaults. */
function getChangedEntries(actor: Actor, document: ConfigDocument): Entry[] {
  const defaults = parseConfig(actor.sections, {});
  return Object.entries(document)
    .filter(([key]) => !actor.sections.find((section) => section.key === key)?.hasOwnMerger)
    .flatMap(([key, value]): Entry[] =>
      isMap(value) && Object.values(value).every(isMap)
        ? Object.entries(value).map(([name, entry]) => ({
            path: [key, name],
            value: applyMergePatch(entry, { rooms: null }),
          }))
        : [{ path: [key], value }],
    )
    .filter(({ path, value }) => !isSame(value, valueAt(defaults, path)));
}

/**
 * Applies the other account's entries. They can clash with this one's, as when an agent has a team's name. The entries
 * that the validation error names are then left out.
 */
function adopt(actor: Actor, entries: readonly Entry[]): void {
  const own: unknown = currentConfig(actor).document;
  try {
    applyConfig(
      actor,
      entries.reduce((document, { path, value }) => applyMergePatch(document, patchAt(path, value)), own),
    );
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const problems = error instanceof InvalidConfig ? error.paths : [];
    const without = (isNamed: (path: Entry["path"], problem: string[]) => boolean): Entry[] =>
      entries.filter(({ path }) => !problems.some((problem) => isNamed(path, problem)));
    const fewer = [
      without((path, problem) => path.every((key, depth) => key === problem[depth])),
      without(([section, name], problem) => (name ?? section).toLowerCase() === problem[1]?.toLowerCase()),
      without(([section], problem) => section === problem[0]),
    ].find(({ length }) => length < entries.length);
    if (fewer) adopt(actor, fewer);
  }
}

function isSame(one: unknown, other: unknown): boolean {
  return diffConfig(one, other).length === 0;
}
