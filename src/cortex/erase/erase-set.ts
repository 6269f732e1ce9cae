// Works out which memories and messages a request to forget must erase.

import { and, eq } from "drizzle-orm";
import type { SQLiteTable } from "drizzle-orm/sqlite-core";
import type { Database } from "../../platform/db/database.ts";
import { UserError } from "../../platform/errors.ts";
import { type JournalEntry, readRecord } from "../journal/entries.ts";
import {
  findStoredMemory,
  type Memory,
  type MemoryChange,
  requireNotRebuilding,
} from "../journal/projection.ts";
import { findIdenticalMemories } from "../memory/duplicates.ts";
import { renderMemory } from "../memory/forms.ts";
import { reachedBy } from "../memory/graph.ts";
import { listMemoryVersions } from "../memory/memories.ts";
import type { MemoryVersion } from "../memory/memory-types.ts";
import { getGist, restates, significantWords } from "../memory/restatement.ts";
import {
  collectMessageTexts,
  findMessage,
  isRecallable,
  type Message,
  NOT_FORGOTTEN,
  positionsIn,
  readMessage,
} from "../messages/messages.ts";
import { citedMessages } from "../recall/lines.ts";
import { listMemoriesFromMessage } from "../recall/recall.ts";
import { journal, messages as messageTable } from "../tables.ts";
import { findReply, messagesCiting, messagesMentioning, postsFrom } from "./mentions.ts";
import { createPhraseMatcher, type PhraseOptions, Phrases } from "./phrase.ts";
import { type Shortlist, shortlistedRows, type TextSource } from "./shortlist.ts";

export type EraseTarget =
  | { phrase: string }
  | { id: string }
  /** A message that its sender deleted in the chat, given by its position. */
  | { retracted: number }
  | { conversation: number; keepMemories: boolean };

export interface EraseSet {
  /** Whether a text contains anything that is being erased. */
  touches(text: string): boolean;
  /** Whether a text has the id of an erased memory or message. Any text that displays one includes its id. */
  quotes(text: string): boolean;
  /** The phrases to search the whole account for. Undefined when a memory or a conversation is deleted. */
  phrases: Phrases | undefined;
  /** The rows of a large table that may contain those phrases. Other matches must be found through an index. */
  candidateRows<Table extends SQLiteTable>(source: TextSource<Table>): IteratorObject<Table["$inferSelect"]>;
  memories: Set<string>;
  /** Memories that lose only their earlier versions, since the current one does not match. */
  histories: Set<string>;
  messages: Set<number>;
  /** The conversations that are being deleted whole. */
  conversations: Set<number>;
  /** The conversations that lose any message. */
  affected: Set<number>;
  /** The runs whose replies are erased, whether or not their text matches. */
  replies: Set<string>;
  /** Set if messages were retracted: whether a text repeats one. Replies that do not stay visible in the channel. */
  repeats: ((text: string) => boolean) | undefined;
}

export interface EraseSetOptions extends PhraseOptions {
  /** The result of an earlier search for the targets' phrases. Without it, every row is read now. */
  shortlist?: Shortlist;
  /** Questions whose turns are still running, which the index does not hold yet. */
  unanswered?: readonly Message[];
}

/** What one target names directly. */
interface Seeds {
  /** The memories' main texts. Other copies of them are found through the index. */
  gists?: string[];
  memories: string[];
  histories?: string[];
  messages?: number[];
  /** Any reply that drew on one of these memories is erased too. */
  cited?: string[];
}

/** Copies of a text are erased only if it has this many words. A lone name or value would match too much. */
const DISTINCTIVE_WORDS = 3;

export const messageSource: TextSource<typeof messageTable> = {
  table: messageTable,
  texts: (_db, message) => collectMessageTexts(message),
};

export const memorySource: TextSource<typeof journal> = {
  table: journal,
  texts(db, entry) {
    const content = readEntryContent(db, entry);
    return [...writtenIn(content), content.version ? renderMemory(content.version, "full") : ""];
  },
};

/** The phrases that these targets require a search of the whole account for. */
export function listTargetPhrases(db: Database, targets: readonly EraseTarget[]): string[] {
  return targets.flatMap((target) => {
    if ("phrase" in target) return target.phrase;
    if (!("id" in target) || findStoredMemory(db, target.id)) return [];
    return messagesNamed(db, target.id)
      .map(({ text }) => text)
      .filter(isDistinctive);
  });
}

export function findEraseSet(
  db: Database,
  targets: readonly EraseTarget[],
  options: EraseSetOptions = {},
): EraseSet {
  requireNotRebuilding(db);
  const { shortlist = new Map(), unanswered = [] } = options;
  const searched = listTargetPhrases(db, targets);
  const candidateRows: EraseSet["candidateRows"] = (source) =>
    searched.length > 0 ? shortlistedRows(db, shortlist, source) : Iterator.from([]);
  const seeds = targets.map((target): Seeds => {
    if ("retracted" in target) return seedsOfRetraction(db, readMessage(db, target.retracted));
    if ("phrase" in target) return seedsOfPhrase(db, target.phrase, candidateRows(memorySource), options);
    return "id" in target ? seedsOfId(db, target.id) : { memories: [] };
  });
  const withSummaries = (ids: Iterable<string>, sources: Iterable<string> = []): Set<string> => {
    const roots = new Set([...ids, ...sources]);
    const summaries = [...reachedBy(db, "derived_from", roots).difference(roots)].filter(
      (id) => findStoredMemory(db, id)?.version.author === "consolidation",
    );
    return new Set([...ids, ...summaries]);
  };

  const histories = new Set(seeds.flatMap((each) => each.histories ?? []));
  const seededMemories = seeds.flatMap((each) => each.memories);
  const named = withSummaries(seededMemories, histories);
  // Search for ids too: a text that displays a memory always has its id, but may have shortened its words.
  const indexed = [...new Set([...seeds.flatMap((each) => each.gists ?? []), ...named])];
  const phrases = searched.length > 0 ? new Phrases(searched, options) : undefined;
  const matchesIndexed = createPhraseMatcher(indexed);
  const matches = (text: string): boolean => phrases?.areIn(text) || matchesIndexed(text);

  const seeded = seeds.flatMap((each) => each.messages ?? []).map((seq) => readMessage(db, seq));
  const cited = withSummaries(seeds.flatMap((each) => each.cited ?? []));
  const citing = [...cited].flatMap((id) => messagesCiting(db, id));
  const replies = new Set([...seeded, ...citing].flatMap(({ run }) => run ?? []));
  const messages = new Set([
    ...[...seeded, ...citing, ...seeded.flatMap((each) => findReply(db, each) ?? [])].map(({ seq }) => seq),
    ...postsFrom(db, replies),
  ]);
  const mentioning = indexed.map((text) => messagesMentioning(db, text));
  for (const found of [candidateRows(messageSource), unanswered, ...mentioning])
    for (const message of found) if (collectMessageTexts(message).some(matches)) messages.add(message.seq);
  const matchedMessages = new Set(messages);

  // What was said in other conversations stays, even if it names a memory that goes or drew on it.
  const deleted = targets.filter((target) => "conversation" in target);
  const learnt: string[] = [];
  for (const { conversation, keepMemories } of deleted) {
    for (const seq of positionsIn(db, conversation)) {
      const { run } = readMessage(db, seq);
      messages.add(seq);
      if (run) replies.add(run);
      if (!keepMemories) learnt.push(...listMemoriesFromMessage(db, seq).map(({ id }) => id));
    }
  }
  const memories = named.union(withSummaries(learnt));
  const retracted = targets.flatMap((target) =>
    "retracted" in target ? readMessage(db, target.retracted).text : [],
  );
  return {
    touches: (text) => matches(text) || citedMessages(text).some((seq) => matchedMessages.has(seq)),
    quotes: (text) =>
      citedMessages(text).some((seq) => messages.has(seq)) ||
      (text.match(/m_[0-9a-f]{12}/g) ?? []).some((id) => memories.has(id)),
    phrases,
    candidateRows,
    memories,
    histories: histories.difference(memories),
    messages,
    conversations: new Set(deleted.map(({ conversation }) => conversation)),
    affected: new Set(messages.values().map((seq) => readMessage(db, seq).conversation)),
    replies,
    repeats: retracted.length > 0 ? createPhraseMatcher(retracted) : undefined,
  };
}

/**
 * A retracted message is searched for only in its own conversation's replies. Otherwise a guest could erase any
 * phrase by sending and retracting it.
 */
function seedsOfRetraction(db: Database, retracted: Message): Seeds {
  const { seq, conversation, text } = retracted;
  const matches = createPhraseMatcher([text]);
  const quoting = (isDistinctive(text) ? messagesMentioning(db, text) : [])
    .filter((other) => other.seq > seq && other.conversation === conversation && other.role !== "user")
    .filter((later) => matches(later.text))
    .map((later) => later.seq);
  // Memories that an agent stores are attributed to the first of the messages that its turn answers.
  const stored = listMemoriesFromMessage(db, firstOfTurn(db, retracted)).filter(
    ({ version }) => version.author === "agent",
  );
  const memories = [...listMemoriesFromMessage(db, seq), ...stored].map(({ id }) => id);
  return { memories, messages: [seq, ...quoting], cited: memories };
}

function firstOfTurn(db: Database, { seq, run, role }: Message): number {
  const before = role === "user" && run && findMessage(db, seq - 1);
  return before && before.run === run && before.role === "user" ? firstOfTurn(db, before) : seq;
}

function seedsOfPhrase(
  db: Database,
  phrase: string,
  entries: Iterable<JournalEntry>,
  options: PhraseOptions,
): Seeds {
  const matches = createPhraseMatcher([phrase], options);
  const toTerms = (text: string): Set<string> => new Set(text.toLowerCase().match(/[\p{L}\p{N}]+/gu));
  const isIn = (content: MemoryChange): boolean => {
    const written = writtenIn(content);
    if (written.some(matches)) return true;
    // Also match the rendered text, unless the phrase has only words that rendering adds.
    const shown = content.version ? renderMemory(content.version, "full") : "";
    return matches(shown) && !toTerms(phrase).isDisjointFrom(toTerms(written.join(" ")));
  };
  const inAnyVersion = new Set<string>();
  for (const entry of entries) if (isIn(readEntryContent(db, entry))) inAnyVersion.add(entry.subject);
  const memories = [...inAnyVersion].filter((id) => isIn(findStoredMemory(db, id) ?? {}));
  return { memories, histories: [...inAnyVersion] };
}

/** What a journal entry wrote to a memory, if anything. */
function readEntryContent(db: Database, { seq, kind }: JournalEntry): MemoryChange {
  const payload = (kind === "write" || kind === "head") && readRecord(db, seq).payload;
  return payload ? (JSON.parse(payload.body) as MemoryChange) : {};
}

/** Erasing a memory also erases its duplicates, what they superseded, and the messages that stated it. */
function seedsOfId(db: Database, id: string): Seeds {
  const memory = findStoredMemory(db, id);
  if (!memory) return seedsOfMessages(db, messagesNamed(db, id));
  const duplicates = findIdenticalMemories(db, memory).map((duplicate) => duplicate.id);
  const ids = [...reachedBy(db, "supersedes", duplicates, "out")];
  const versions = ids.flatMap((each) => listMemoryVersions(db, findStoredMemory(db, each) as Memory));
  const messages = versions.flatMap((version) => [
    ...(version.source && findMessage(db, version.source) ? [version.source] : []),
    ...findRestatements(db, version),
  ]);
  return { gists: versions.map(getGist).filter(isDistinctive), memories: ids, messages, cited: ids };
}

/** Erasing a message also erases the memories extracted from it. */
function seedsOfMessages(db: Database, named: Message[]): Seeds {
  const memories = named.flatMap(({ seq }) => listMemoriesFromMessage(db, seq).map(({ id }) => id));
  return { memories, messages: named.map(({ seq }) => seq), cited: memories };
}

/** Finds messages by their own id, or by the `said_N` id that prompts use. */
function messagesNamed(db: Database, id: string): Message[] {
  const [position = 0] = citedMessages(`(${id})`);
  const isNamed = position > 0 ? eq(messageTable.seq, position) : eq(messageTable.id, id);
  const named = db.select().from(messageTable).where(and(isNamed, NOT_FORGOTTEN)).all();
  const { size } = new Set(named.map(({ conversation }) => conversation));
  if (size === 0) throw new UserError("not_found", `There is no memory or message "${id}".`);
  if (size === 1) return named;
  throw new UserError(
    "conflict",
    `Messages in ${size} conversations have the id "${id}". Forget a phrase of the one you mean.`,
  );
}

function findRestatements(db: Database, version: MemoryVersion): number[] {
  if (significantWords(getGist(version)).size < 2) return [];
  return messagesMentioning(db, getGist(version).replace(/\buser('s)?\b/gi, ""))
    .filter((message) => isRecallable(message) && restates(message.text, version))
    .map(({ seq }) => seq);
}

export function isDistinctive(text: string): boolean {
  const words = new Intl.Segmenter("en", { granularity: "word" }).segment(text.slice(0, 200));
  return [...words].filter(({ isWordLike }) => isWordLike).length >= DISTINCTIVE_WORDS;
}

/** The words that someone wrote into a memory, without the names and fixed values of its fields. */
function writtenIn({ version, head }: MemoryChange): string[] {
  const fixed = ["type", "polarity", "stance", "outcome", "status", "strength"];
  const data = Object.entries(version?.data ?? {}).filter(([field]) => !fixed.includes(field));
  return [
    ...data.flatMap(([, value]) => value),
    ...(version?.terms ?? []),
    ...(head?.tags ?? []),
    ...(head?.frames ?? []).map(({ ref }) => ref),
  ].filter((value) => typeof value === "string");
}
