import { z } from "zod";
import type { Database } from "../../platform/db/database.ts";
import { UserError } from "../../platform/errors.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { ConfigProblem, ConfigReader, ConfigSection } from "../interfaces/config-section.ts";
import { type ConfigChange, diffConfig } from "./diff.ts";
import { findSecretProblems, findToolProblems, parseConfig, throwIfProblems } from "./validate.ts";
import {
  type ConfigAuthor,
  type ConfigDocument,
  configCache,
  findConfigVersion,
  readLatestConfig,
  storeConfigVersion,
} from "./versions.ts";

export interface ConfigPlan {
  /** With its defaults. */
  document: ConfigDocument;
  changes: ConfigChange[];
}

interface ApplyOptions {
  author?: ConfigAuthor;
  expectedVersion?: number | undefined;
  /** Where the user reached Dormouse, if the change came over HTTP. */
  origin?: string;
}

interface Parsed {
  version: number;
  document: ConfigDocument;
  sections: Map<ConfigSection, unknown>;
}

export const ConfigName = z
  .string()
  .regex(/^[A-Za-z][\w-]{0,31}$/, "must be a name of up to 32 letters, digits, _ and -");

/** For a map whose keys all have defaults. In YAML a key with nothing after it is null. */
export function orEmpty<Value>(schema: z.ZodType<Value>): z.ZodType<Value> {
  return schema.nullish().transform((value) => value ?? schema.parse({}));
}

/** For a map of things that the user names, such as models. */
export function namedEntries<Entry>(
  name: z.ZodType<string, string>,
  entry: z.ZodType<Entry>,
  most: number,
  things: string,
): z.ZodType<Record<string, Entry>> {
  return orEmpty(
    z
      .record(name, entry)
      .refine((all) => Object.keys(all).length <= most, `must have at most ${most} ${things}`),
  );
}

/** For a map with `enabled`, which `true` or `false` alone can stand for. */
export function switchable<Value>(schema: z.ZodType<Value>): z.ZodType<Value> {
  return orEmpty(
    z.union(
      [z.boolean().transform((enabled) => schema.parse({ enabled })), schema],
      "must be true, false or a map of keys",
    ),
  );
}

/** A turn passes the `version` that it started with. The current one stands in for one that is no longer kept. */
export function getConfig<Value>(
  { db }: Actor,
  section: ConfigSection<Value>,
  version?: number | null,
): Value {
  const current = stored(db);
  const earlier =
    typeof version === "number" && version !== current.version && findConfigVersion(db, version);
  const parse = ({ document }: { document: ConfigDocument }): Value =>
    section.schema.parse(document[section.key]);
  return earlier
    ? parse(earlier)
    : (current.sections.getOrInsertComputed(section, () => parse(current)) as Value);
}

export function configVersion(db: Database): number {
  return stored(db).version;
}

export function currentConfig(actor: Actor): { version: number; document: ConfigDocument } {
  const document = Object.fromEntries(
    actor.sections.map((section) => [section.key, getConfig(actor, section)]),
  );
  return { version: configVersion(actor.db), document };
}

/** What `applyConfig` would do. It throws the same errors, and changes nothing. */
export function planConfig(actor: Actor, input: unknown, expectedVersion?: number): ConfigPlan {
  const { sections } = actor;
  const before = currentConfig(actor);
  if (expectedVersion !== undefined && expectedVersion !== before.version) {
    throw new UserError(
      "stale",
      `The configuration is at version ${before.version} now. Read it again, and redo the change.`,
    );
  }
  const document = parseConfig(sections, input);
  // Secrets are checked first, since the other errors quote the offending value.
  throwIfProblems(findSecretProblems(actor, document));
  throwIfProblems([...findSectionProblems(actor, document), ...findToolProblems(actor, document)]);
  return { document, changes: diffConfig(before.document, document) };
}

/** The one way to change configuration. An invalid document changes nothing, and the same one again does nothing. */
export function applyConfig(
  actor: Actor,
  input: unknown,
  { author = "api", expectedVersion, origin }: ApplyOptions = {},
): { changed: string[]; changes: ConfigChange[] } {
  const plan = planConfig(actor, input, expectedVersion);
  return { changed: commitConfig(actor, plan, author, origin), changes: plan.changes };
}

/** Stores a plan as the next version, and returns the keys of the sections that it changed. */
export function commitConfig(
  actor: Actor,
  { document, changes }: ConfigPlan,
  author: ConfigAuthor,
  origin?: string,
): string[] {
  const { db } = actor;
  const changed = actor.sections.filter(({ key }) => changes.some(({ path }) => path[0] === key));
  const keys = changed.map(({ key }) => key);
  if (keys.length === 0) return keys;
  const before = currentConfig(actor).document;
  db.transaction(() => {
    const saved = storeConfigVersion(db, { document, changed: keys, author }, origin);
    for (const section of changed)
      section.apply?.(actor, document[section.key], before[section.key], saved.origin ?? undefined);
    actor.emit("configChanged");
  });
  return keys;
}

/** Brings the Actor into line with versions that an import has stored. Returns what they name that is not here. */
export function applyImportedConfig(actor: Actor): string[] {
  const { version, origin, document: given } = readLatestConfig(actor.db);
  if (version === 0) return [];
  const document = parseConfig(actor.sections, given);
  const problems = findSectionProblems(actor, document);
  throwIfProblems(problems.filter((each) => typeof each === "string"));
  for (const { key, apply } of actor.sections)
    apply?.(actor, document[key], document[key], origin ?? undefined);
  actor.emit("configChanged");
  return problems.flatMap((each) => (typeof each === "string" ? [] : each.text));
}

function findSectionProblems(actor: Actor, document: ConfigDocument): ConfigProblem[] {
  const read: ConfigReader = <Value>({ key }: ConfigSection<Value>) => document[key] as Value;
  return actor.sections.flatMap((section) => [...(section.check?.(read(section), read, actor) ?? [])]);
}

function stored(db: Database): Parsed {
  return configCache.get(db, "latest", () => ({ ...readLatestConfig(db), sections: new Map() }));
}
