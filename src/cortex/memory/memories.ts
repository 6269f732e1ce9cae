import { count, eq } from "drizzle-orm";
import { requireMemory } from "../access.ts";
import { endOf, summariesOf } from "./validity.ts";
import type { Database } from "../../platform/db/database.ts";
import { render } from "./forms.ts";
import { link } from "./graph.ts";
import { shortId } from "../../platform/hash.ts";
import { contentsAbout } from "../journal/entries.ts";
import { type Contents, commit, type Edge, type Memory } from "../journal/projection.ts";
import type { Draft, Head, Version } from "./memory-types.ts";
import { Refusal } from "../../platform/errors.ts";
import { gistOf, tellingWords } from "./restatement.ts";
import { canChange, type Scope, type View } from "../scope.ts";
import { dropVectors, moveVector } from "../search/vectors/vectors.ts";
import { heads } from "../tables.ts";

const NEW_HEAD = { importance: 5, tags: [], frames: [], pinned: false, tombstoned: false };

export function createMemory(db: Database, view: View, draft: Draft, wanted: Partial<Head> = {}): string {
  const head = { ...NEW_HEAD, scope: view.writes, ...withoutBlanks(wanted) };
  requireRoom(db, view, head.scope);
  const id = shortId("m");
  commit(db, id, { kind: "write", content: { version: versionOf(draft, 1), head } });
  return id;
}

/** Adds a version, and returns its number. A draft without search terms inherits those that still apply. */
export function reviseMemory(db: Database, view: View, id: string, draft: Draft): number {
  const memory = requireMemory(db, view, id, "change");
  const terms = draft.terms ?? inheritedTerms(memory.version, draft);
  const version = versionOf({ ...draft, terms }, memory.version.number + 1);
  db.transaction(() => {
    retireSummaries(db, memory);
    dropVectors(db, "memory", memory.key);
    commit(db, id, { kind: "write", content: { version } });
  });
  return version.number;
}

/** Changes the head only: pins, tags, moves, tombstones or brings back. */
export function amendMemory(db: Database, view: View, id: string, changes: Partial<Head>): void {
  const memory = requireMemory(db, view, id, "change");
  const head = { ...memory.head, ...withoutBlanks(changes) };
  if (changes.pinned && memory.version.untrusted) {
    throw new Refusal(
      "conflict",
      `${id} came from outside text and cannot be pinned. The user can vouch for it by correcting it.`,
    );
  }
  const moved = head.scope !== memory.scope;
  if (moved) requireRoom(db, view, head.scope);
  db.transaction(() => {
    if (moved || head.tombstoned) retireSummaries(db, memory);
    if (moved) moveVector(db, memory.key, head.scope);
    commit(db, id, { kind: "head", content: { head } });
  });
}

export function linkMemories(db: Database, view: View, edge: Edge): void {
  link(db, view, edge);
  if (edge.type === "supersedes" || edge.type === "tombstones")
    retireSummaries(db, requireMemory(db, view, edge.to));
}

/** The new memory takes over a pin. */
export function supersede(db: Database, view: View, newer: string, older: string): void {
  linkMemories(db, view, { from: newer, type: "supersedes", to: older });
  if (requireMemory(db, view, older).head.pinned) amendMemory(db, view, newer, { pinned: true });
}

/** Oldest first: all of them, or the last few. */
export function versionsOf(db: Database, { id }: Memory, last?: number): Version[] {
  return contentsAbout<Contents["write"]>(db, id, "write", last).map(({ version }) => version);
}

/** A summary would go on repeating what no longer holds. Its other memories stand on their own again. */
function retireSummaries(db: Database, memory: Memory): void {
  for (const { id, head } of summariesOf(db, memory)) {
    commit(db, id, { kind: "head", content: { head: { ...head, tombstoned: true } } });
  }
}

function versionOf(draft: Draft, number: number): Version {
  const { validFrom, validUntil } = draft;
  if (validFrom && validUntil && endOf(validUntil) <= Date.parse(validFrom)) {
    throw new Refusal("invalid", `validUntil: ${validUntil} is not after validFrom.`);
  }
  const terms = draft.terms?.length ? [...new Set(draft.terms)] : undefined;
  return { ...draft, terms, number, at: Date.now() };
}

/** None if most of the words changed. Otherwise all but those that repeat a word which the revision removed. */
function inheritedTerms(before: Version, after: Draft): string[] | undefined {
  if (!before.terms) return undefined;
  const words = tellingWords(gistOf(before));
  const removed = words.difference(tellingWords(render(after, "full")));
  if (removed.size > words.size / 2) return undefined;
  return before.terms.filter((term) => tellingWords(term).isDisjointFrom(removed));
}

function requireRoom(db: Database, view: View, scope: Scope): void {
  if (!canChange(view, scope))
    throw new Refusal("forbidden", `Nothing can be stored in the scope ${scope} from here.`);
  if (view.quota === undefined) return;
  const held = db.select({ rows: count() }).from(heads).where(eq(heads.scope, scope)).get()?.rows ?? 0;
  if (held >= view.quota) throw new Refusal("forbidden", `This scope may hold only ${view.quota} memories.`);
}

function withoutBlanks(changes: Partial<Head>): Partial<Head> {
  return Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined));
}
