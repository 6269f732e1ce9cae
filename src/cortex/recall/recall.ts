import { sql } from "drizzle-orm";
import { type Database, eqParam, listParam, prepared } from "../../platform/db/database.ts";
import { type Memory, memoryAt, requireNotRebuilding } from "../journal/projection.ts";
import { listMemoryVersions } from "../memory/memories.ts";
import type { MemoryVersion } from "../memory/memory-types.ts";
import { type Correction, findOutdatedClauses, type MessageEvidence } from "../memory/outdated.ts";
import { significantWords } from "../memory/restatement.ts";
import { type SalienceFactors, salience } from "../memory/salience.ts";
import { currentWeights, readSalienceFactors } from "../memory/usage.ts";
import {
  findSuccessor,
  isCurrent,
  isValidAt,
  listContradictions,
  listMemorySummaries,
} from "../memory/validity.ts";
import type { Message } from "../messages/messages.ts";
import type { MemoryView } from "../scope.ts";
import { hybridSearch } from "../search/hybrid-search.ts";
import type { SearchMatch, SearchQuery } from "../search/match.ts";
import { heads, messages } from "../tables.ts";

interface Ranked {
  score: number;
  /** No longer true: a memory outside its validity, or a message whose content has since been corrected. */
  outdated: boolean;
}

export interface MemoryHit extends Ranked {
  kind: "memory";
  memory: Memory;
  factors: SalienceFactors;
  cosine: number | undefined;
  contradictions: Memory[];
}

type RecalledMessage = Pick<
  Message,
  "seq" | "conversation" | "id" | "role" | "speaker" | "text" | "at" | "untrusted"
>;

export interface MessageHit extends Ranked {
  kind: "message";
  message: RecalledMessage;
  /** If a part of it has changed that the query is not about: its text without that part. */
  stillTrue?: string | undefined;
}

export type RecallHit = MemoryHit | MessageHit;

/** Salience reorders the matches and some are dropped, so a few more are read than are wanted. */
const SPARE_MATCHES = 5;
const DEMOTION = 0.5;
const VERSIONS_COMPARED = 3;

const byOrigin = prepared((db) => db.select().from(heads).where(eqParam(heads.origin, "seq")));

const messagesBySeq = prepared((db) => {
  const { seq, conversation, id, role, speaker, text, at, untrusted } = messages;
  const hasMemories = sql<number>`EXISTS (SELECT 1 FROM heads WHERE heads.origin = messages.seq)`;
  return db
    .select({ seq, conversation, id, role, speaker, text, at, untrusted, hasMemories })
    .from(messages)
    .where(sql`${seq} IN ${listParam("keys")}`);
});

/** The memories and past messages in view that best answer a query, best first. */
export function recall(db: Database, view: MemoryView, query: SearchQuery): RecallHit[] {
  requireNotRebuilding(db);
  const matches = hybridSearch(db, view, { ...query, limit: query.limit + SPARE_MATCHES });
  const best = matches[0]?.score ?? 1;
  const weights = currentWeights(db);
  const seen = new Set<string>();
  const corrections: Correction[] = [];

  const memoryHit = ({ key, score, cosine }: SearchMatch): MemoryHit[] => {
    const matched = memoryAt(db, key);
    if (!matched) return [];
    const memory = findSuccessor(db, view, matched);
    if (matched !== memory) corrections.push({ was: matched.version, is: memory?.version });
    if (!memory || seen.has(memory.id)) return [];
    if (memory.version.number > 1) {
      const earlier = listMemoryVersions(db, memory, VERSIONS_COMPARED + 1).slice(0, -1);
      corrections.push(...earlier.map((was) => ({ was, is: memory.version })));
    }
    seen.add(memory.id);
    const factors = readSalienceFactors(db, memory, score / best);
    const outdated = !isValidAt(memory, query.now);
    const demoted = outdated || listMemorySummaries(db, memory).length > 0;
    const weighed = score * (1 + salience(factors, weights)) * (demoted ? DEMOTION : 1);
    const contradictions = listContradictions(db, view, memory, query.now);
    return [{ kind: "memory", memory, score: weighed, factors, cosine, outdated, contradictions }];
  };
  const messageHit = ({ key, score }: SearchMatch): MessageHit[] => {
    const message = messagesByKey.get(key);
    if (!message) return [];
    const extracted = message.hasMemories ? listMemoriesFromMessage(db, key) : [];
    const evidence = findEvidence(db, view, key, extracted, query.now);
    const changes = findOutdatedClauses(message.text, { ...evidence, others: corrections });
    const outdated = changes !== undefined && isAboutChange(query.text, changes);
    const stillTrue = outdated ? undefined : changes?.rest;
    // However well it matches, it must not outrank the memory that corrects it.
    const ceiling = memories[0]?.score ?? score;
    const weighed = outdated ? Math.min(score, ceiling) * DEMOTION : score;
    return [{ kind: "message", message, score: weighed, outdated, stillTrue }];
  };

  // Memories go first, since their corrections tell which messages are outdated.
  const memories = matches.filter(({ kind }) => kind === "memory").flatMap(memoryHit);
  const past = matches.filter(({ kind }) => kind === "message");
  const rows =
    past.length > 0 ? messagesBySeq(db).all({ keys: JSON.stringify(past.map(({ key }) => key)) }) : [];
  const messagesByKey = new Map(rows.map((row) => [row.seq, row]));
  return [...memories, ...past.flatMap(messageHit)]
    .sort((a, b) => b.score - a.score || newness(b) - newness(a))
    .slice(0, query.limit);
}

/** The memories whose first version came from a message. */
export function listMemoriesFromMessage(db: Database, seq: number): Memory[] {
  return byOrigin(db).all({ seq });
}

/** What has become of the memories that were drawn from a message. */
function findEvidence(
  db: Database,
  view: MemoryView,
  seq: number,
  extracted: readonly Memory[],
  now: number,
): Pick<MessageEvidence, "changed" | "unchanged"> {
  const unchanged: MemoryVersion[] = [];
  const changed: Correction[] = [];
  for (const memory of extracted) {
    const successor = findSuccessor(db, view, memory);
    const is = successor && isCurrent(db, successor, now) ? successor.version : undefined;
    if (is?.source === seq) unchanged.push(memory.version);
    else
      changed.push({ was: listMemoryVersions(db, memory, VERSIONS_COMPARED + 1)[0] ?? memory.version, is });
  }
  return { unchanged, changed };
}

function isAboutChange(query: string, { changed, rest }: { changed: string; rest: string }): boolean {
  const asked = significantWords(query);
  const gone = asked.intersection(significantWords(changed)).size;
  const left = asked.intersection(significantWords(rest)).size;
  return significantWords(rest).size === 0 || (gone > 0 && gone >= left);
}

function newness(hit: RecallHit): number {
  return hit.kind === "memory" ? hit.memory.key : 0;
}

export function isHitUntrusted(hit: RecallHit): boolean {
  return hit.kind === "message"
    ? hit.message.untrusted
    : [hit.memory, ...hit.contradictions].some(({ version }) => version.untrusted);
}
