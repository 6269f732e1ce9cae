import { z } from "zod";
import type { Database } from "../../platform/db/database.ts";
import { Refusal } from "../../platform/errors.ts";
import type { Actor } from "../interfaces/actor.ts";
import { type Change, changesBetween } from "./diff.ts";
import { isCircumstantial, parseDocument, refuseFaults, secretFaults, toolFaults } from "./validate.ts";
import { type Author, type Document, findVersion, latestVersion, storeVersion } from "./versions.ts";
import type { Reader, Section } from "../interfaces/config-section.ts";



export interface Plan {
  /** With its defaults. */
  document: Document;
  changes: Change[];
}

interface Circumstances {
  author?: Author;
  expectedVersion?: number | undefined;
  /** Where the user reached Dormouse, if the change came over HTTP. */
  origin?: string;
}

interface Parsed {
  version: number;
  document: Document;
  sections: Map<Section, unknown>;
}

export const Name = z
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

const cached = new WeakMap<Database, Parsed>();

/** A turn passes the `version` that it started with. The current one stands in for one that is no longer kept. */
export function configOf<Value>({ db }: Actor, section: Section<Value>, version?: number | null): Value {
  const current = stored(db);
  const earlier = typeof version === "number" && version !== current.version && findVersion(db, version);
  const parse = ({ document }: { document: Document }): Value => section.schema.parse(document[section.key]);
  return earlier
    ? parse(earlier)
    : (current.sections.getOrInsertComputed(section, () => parse(current)) as Value);
}

export function configVersion(db: Database): number {
  return stored(db).version;
}

export function currentConfig(actor: Actor): { version: number; document: Document } {
  const document = Object.fromEntries(
    actor.sections.map((section) => [section.key, configOf(actor, section)]),
  );
  return { version: configVersion(actor.db), document };
}

/** What `applyConfig` would do, or its refusal. It changes nothing. */
export function planConfig(actor: Actor, input: unknown, expectedVersion?: number): Plan {
  const { sections } = actor;
  const before = currentConfig(actor);
  if (expectedVersion !== undefined && expectedVersion !== before.version) {
    throw new Refusal(
      "stale",
      `The configuration is at version ${before.version} now. Read it again, and redo the change.`,
    );
  }
  const document = parseDocument(sections, input);
  // First, since the other faults quote what is wrong.
  refuseFaults(secretFaults(actor, document));
  refuseFaults([...sectionFaults(actor, document), ...toolFaults(actor, document)]);
  return { document, changes: changesBetween(before.document, document) };
}

/** The one way to change configuration. An invalid document changes nothing, and the same one again does nothing. */
export function applyConfig(
  actor: Actor,
  input: unknown,
  { author = "api", expectedVersion, origin }: Circumstances = {},
): { changed: string[]; changes: Change[] } {
  const plan = planConfig(actor, input, expectedVersion);
  return { changed: commitConfig(actor, plan, author, origin), changes: plan.changes };
}

/** Stores a plan as the next version, and returns the keys of the sections that it changed. */
export function commitConfig(
  actor: Actor,
  { document, changes }: Plan,
  author: Author,
  origin?: string,
): string[] {
  const { db } = actor;
  const changed = actor.sections.filter(({ key }) => changes.some(({ path }) => path[0] === key));
  const keys = changed.map(({ key }) => key);
  if (keys.length === 0) return keys;
  const before = currentConfig(actor).document;
  try {
    db.transaction(() => {
      const saved = storeVersion(db, { document, changed: keys, author, origin });
      cached.delete(db);
      for (const section of changed)
        section.apply?.(actor, document[section.key], before[section.key], saved.origin ?? undefined);
      actor.emit("configChanged");
    });
  } finally {
    cached.delete(db);
  }
  return keys;
}

/** Brings the Actor into line with versions that an import has stored. Returns what they name that is not here. */
export function adoptConfig(actor: Actor): string[] {
  rereadConfig(actor.db);
  const { version, origin, document: given } = latestVersion(actor.db);
  if (version === 0) return [];
  const document = parseDocument(actor.sections, given);
  const faults = sectionFaults(actor, document);
  refuseFaults(faults.filter((fault) => !isCircumstantial(fault)));
  for (const { key, apply } of actor.sections)
    apply?.(actor, document[key], document[key], origin ?? undefined);
  actor.emit("configChanged");
  return faults;
}

export function rereadConfig(db: Database): void {
  cached.delete(db);
}

function sectionFaults(actor: Actor, document: Document): string[] {
  const read: Reader = <Value>({ key }: Section<Value>) => document[key] as Value;
  return actor.sections.flatMap((section) => [...(section.check?.(read(section), read, actor) ?? [])]);
}

function stored(db: Database): Parsed {
  return cached.getOrInsertComputed(db, () => {
    // The transaction that wrote it can still be rolled back.
    if (!db.writes.areSettled(["config"])) queueMicrotask(() => cached.delete(db));
    return { ...latestVersion(db), sections: new Map() };
  });
}
