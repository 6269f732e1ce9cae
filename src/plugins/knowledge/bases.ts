import { z } from "zod";
import {
  type Actor,
  agentsSection,
  ConfigName,
  type ConfigSection,
  filesIn,
  getConfig,
  getFileArea,
  matchesAny,
  namedEntries,
  type StoredFile,
} from "../../actor/index.ts";
import { type Database, parseFolderPath } from "../../platform/index.ts";
import { isExcluded } from "./exclude.ts";

export const INDEXING = { lane: "knowledge", job: "knowledge", ref: "" };

const MAX_BASES = 20;
/** Lets a burst of writes share one look at what has changed. */
const DELAY_MS = 200;

const Folder = z
  .string()
  .max(300)
  .transform((given, { issues }) => {
    try {
      const folder = parseFolderPath(given);
      if (getFileArea(folder) !== "files") throw new Error("must be one of the user's own folders");
      return folder;
    } catch (error) {
      issues.push({ code: "custom", input: given, message: (error as Error).message });
      return z.NEVER;
    }
  });

const Pattern = z
  .string()
  .trim()
  .min(1)
  .max(100)
  .regex(/^(?!!)[^[\]{}\\]*$/, "can use *, ** and ?, but not !, \\, [] or {}");

const Settings = z.strictObject({
  folder: Folder,
  description: z.string().max(500).optional(),
  exclude: z.array(Pattern).max(30).default([]),
});

export type Base = z.infer<typeof Settings> & { name: string };

export const basesSection: ConfigSection<Record<string, z.infer<typeof Settings>>> = {
  key: "knowledge_bases",
  schema: namedEntries(ConfigName, Settings, MAX_BASES, "knowledge bases"),
  *check(bases, read) {
    for (const [agent, { knowledge_bases: chosen = [] }] of Object.entries(read(agentsSection))) {
      for (const name of chosen) {
        if (name !== "*" && !Object.keys(bases).some((base) => matchesAny([name], base)))
          yield `agents.${agent}.knowledge_bases: there is no "${name}" under knowledge_bases`;
      }
    }
  },
  apply: scheduleIndexing,
};

export function scheduleIndexing({ agenda }: Actor): void {
  agenda.schedule(INDEXING, Date.now() + DELAY_MS);
}

/** All of them, or those that an agent has chosen. */
export function getBases(actor: Actor, chosen?: readonly string[]): Base[] {
  return Object.entries(getConfig(actor, basesSection))
    .filter(([name]) => matchesAny(chosen, name))
    .map(([name, settings]) => ({ ...settings, name }));
}

/** A pattern may be written from the base's folder or from the top of the workspace. */
export function listBaseFiles(db: Database, { folder, exclude }: Base): StoredFile[] {
  const excluded = (path: string, pattern: string): boolean =>
    isExcluded(folder ? path.slice(folder.length + 1) : path, pattern) ||
    (pattern.startsWith(`${folder}/`) && isExcluded(path, pattern));
  return filesIn(db, folder).filter(({ path }) => !exclude.some((pattern) => excluded(path, pattern)));
}
