import { count, eq } from "drizzle-orm";
import type { Database } from "../../platform/db/database.ts";
import { UserError } from "../../platform/errors.ts";
import { shortId } from "../../platform/hash.ts";
import { requireMemory } from "../access.ts";
import { contentsAbout } from "../journal/entries.ts";
import { commitChange, type Edge, type JournalContents, type Memory } from "../journal/projection.ts";
import { canChange, type MemoryView, type Scope } from "../scope.ts";
import { dropVectors, moveVector } from "../search/vectors/vectors.ts";
import { heads } from "../tables.ts";
import { renderMemory } from "./forms.ts";
import { addEdge } from "./graph.ts";
import type { MemoryDraft, MemoryHead, MemoryVersion } from "./memory-types.ts";
import { getGist, significantWords } from "./restatement.ts";
import { listMemorySummaries, parseEndTime } from "./validity.ts";

const NEW_HEAD = { importance: 5, tags: [], frames: [], pinned: false, tombstoned: false };

export function createMemory(
  db: Database,
  view: MemoryView,
  draft: MemoryDraft,
  wanted: Partial<MemoryHead> = {},
): string {
  const head = { ...NEW_HEAD, scope: view.writes, ...withoutBlanks(wanted) };
  requireWritableScope(db, view, head.scope);
  const id = shortId("m");
  commitChange(db, id, { kind: "write", content: { version: buildVersion(draft, 1), head } });
  return id;
}

/** Adds a version, and returns its number. A draft without search terms inherits those that still apply. */
export function reviseMemory(db: Database, view: MemoryView, id: string, draft: MemoryDraft): number {
  const memory = requireMemory(db, view, id, "change");
  const terms = draft.terms ?? inheritedTerms(memory.version, draft);
  const version = buildVersion({ ...draft, terms }, memory.version.number + 1);
  db.transaction(() => {
    retireSummaries(db, memory);
    dropVectors(db, "memory", memory.key);
    commitChange(db, id, { kind: "write", content: { version } });
  });
  return version.number;
}

/** Changes the head only: pins, tags, moves, tombstones or brings back. */
export function amendMemory(db: Database, view: MemoryView, id: string, changes: Partial<MemoryHead>): void {
  const memory = requireMemory(db, view, id, "change");
  const head = { ...memory.head, ...withoutBlanks(changes) };
  if (changes.pinned && memory.version.untrusted) {
    throw new UserError(
      "conflict",
      `${id} came from outside text and cannot be pinned. The user can vouch for it by correcting it.`,
    );
  }
  const moved = head.scope !== memory.scope;
  if (moved) requireWritableScope(db, view, head.scope);
  db.transaction(() => {
    if (moved || head.tombstoned) retireSummaries(db, memory);
    if (moved) moveVector(db, memory.key, head.scope);
    commitChange(db, id, { kind: "head", content: { head } });
  });
}

export function linkMemories(db: Database, view: MemoryView, edge: Edge): void {
  addEdge(db, view, edge);
  if (edge.type === "supersedes" || edge.type === "tombstones")
    retireSummaries(db, requireMemory(db, view, edge.to));
}

/** The new memory takes over a pin. */
export function supersede(db: Database, view: MemoryView, newer: string, older: string): void {
  linkMemories(db, view, { from: newer, type: "supersedes", to: older });
  if (requireMemory(db, view, older).head.pinned) amendMemory(db, view, newer, { pinned: true });
}

/** Oldest first: all of them, or the last few. */
export function listMemoryVersions(db: Database, { id }: Memory, last?: number): MemoryVersion[] {
  return contentsAbout<JournalContents["write"]>(db, id, "write", last).map(({ version }) => version);
}

/**
 * Tombstones the summaries that include this memory, since they are now outdated. Their other members rank normally
 * again.
 */
function retireSummaries(db: Database, memory: Memory): void {
  for (const { id, head } of listMemorySummaries(db, memory)) {
    commitChange(db, id, { kind: "head", content: { head: { ...head, tombstoned: true } } });
  }
}

function buildVersion(draft: MemoryDraft, number: number): MemoryVersion {
  const { validFrom, validUntil } = draft;
  if (validFrom && validUntil && parseEndTime(validUntil) <= Date.parse(validFrom)) {
    throw new UserError("invalid", `validUntil: ${validUntil} is not after validFrom.`);
  }
  const terms = draft.terms?.length ? [...new Set(draft.terms)] : undefined;
  return { ...draft, terms, number, at: Date.now() };
}

/** The search terms that a revision keeps: none if most words changed, and otherwise those with no removed word. */
function inheritedTerms(before: MemoryVersion, after: MemoryDraft): string[] | undefined {
  if (!before.terms) return undefined;
  const words = significantWords(getGist(before));
  const removed = words.difference(significantWords(renderMemory(after, "full")));
  if (removed.size > words.size / 2) return undefined;
  return before.terms.filter((term) => significantWords(term).isDisjointFrom(removed));
}

function requireWritableScope(db: Database, view: MemoryView, scope: Scope): void {
  if (!canChange(view, scope))
    throw new UserError("forbidden", `Nothing can be stored in the scope ${scope} from here.`);
  if (view.quota === undefined) return;
  const stored = db.select({ rows: count() }).from(heads).where(eq(heads.scope, scope)).get()?.rows ?? 0;
  if (stored >= view.quota)
    throw new UserError("forbidden", `This scope may hold only ${view.quota} memories.`);
}

function withoutBlanks(changes: Partial<MemoryHead>): Partial<MemoryHead> {
  return Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined));
}
