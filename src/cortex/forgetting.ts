// Decides what a request to forget reaches in the cortex.

import type { Database } from "./database.ts";
import { saysTheSame } from "./duplicates.ts";
import { findMemories } from "./find.ts";
import { render } from "./forms.ts";
import { reachedBy } from "./graph.ts";
import { recordsAfter } from "./journal/entries.ts";
import { type Contents, type Memory, requireWhole, storedMemory } from "./journal/projection.ts";
import { citedMessages } from "./lines.ts";
import { versionsOf } from "./memories.ts";
import type { Version } from "./memory-types.ts";
import { everyMessage, findMessage, type Message, positionsIn, readMessage, wordsIn } from "./messages.ts";
import { matcher } from "./phrase.ts";
import { drawnFrom } from "./recall.ts";
import { Refusal } from "./refusal.ts";
import { gistOf, restates } from "./restatement.ts";
import { OWNER } from "./scope.ts";
import { keywordSearch } from "./search/keyword-search.ts";

export type Target =
  | { phrase: string }
  | { id: string }
  /** A message that was taken back where it was said, given by its position. */
  | { retracted: number }
  | { conversation: number; keepMemories: boolean };

export interface Reach {
  /** Whether a text holds something that must go. */
  touches(text: string): boolean;
  memories: Set<string>;
  /** Memories that stay, because only earlier versions of them hold it. */
  histories: Set<string>;
  messages: Set<number>;
  /** Those that are being deleted whole. */
  conversations: Set<number>;
  /** The runs whose replies go whatever their words. */
  replies: Set<string>;
  /** If messages were retracted: whether a text repeats one. A channel goes on showing the replies that do not. */
  repeats: ((text: string) => boolean) | undefined;
}

/** What one target names directly. */
interface Seeds {
  phrases: string[];
  memories: string[];
  histories: string[];
  messages: number[];
  /** Memories whose use in a reply takes that reply along. */
  cited: string[];
}

/** Other copies of a text are hunted only if it has this many words. A name or a value would take too much along. */
const DISTINCTIVE_WORDS = 3;
const MOST_RESTATEMENTS = 500;

export function reachOf(db: Database, targets: readonly Target[]): Reach {
  requireWhole(db);
  const seeds = targets.map((target) => seedsOf(db, target));
  const all = <Key extends keyof Seeds>(key: Key): Set<Seeds[Key][number]> =>
    new Set(seeds.flatMap((each): Seeds[Key][number][] => each[key]));
  const withSummaries = (ids: Set<string>): string[] =>
    [...reachedBy(db, "derived_from", ids).difference(ids)].filter(
      (id) => storedMemory(db, id)?.version.author === "consolidation",
    );

  const memories = new Set([...all("memories"), ...withSummaries(all("memories").union(all("histories")))]);
  const cited = new Set([...all("cited"), ...withSummaries(all("cited"))]);
  // Whatever shows a memory or a message also names it, and may have cut its words short.
  const holds = matcher([...all("phrases"), ...memories]);
  const messages = all("messages");
  const replies = new Set([...messages].flatMap((seq) => readMessage(db, seq).run ?? []));
  for (const message of everyMessage(db)) {
    const { seq, id, run, job, drewOn } = message;
    const cites = drewOn?.some((memory) => cited.has(memory));
    if (run && cites) replies.add(run);
    // What a job posts need not be the reply of any turn.
    const isReply = (job && cites) || (run && (id === run || job) && replies.has(run));
    if (isReply || wordsIn(message).some(holds)) messages.add(seq);
  }
  const touches = (text: string): boolean =>
    holds(text) || citedMessages(text).some((seq) => messages.has(seq));
  const retracted = targets.flatMap((target) =>
    "retracted" in target ? readMessage(db, target.retracted).text : [],
  );
  const repeats = retracted.length > 0 ? matcher(retracted) : undefined;
  const conversations = new Set(
    targets.flatMap((target) => ("conversation" in target ? target.conversation : [])),
  );
  const histories = all("histories").difference(memories);
  return { touches, memories, histories, messages, conversations, replies, repeats };
}

function seedsOf(db: Database, target: Target): Seeds {
  if ("retracted" in target) return seedsOfRetraction(db, readMessage(db, target.retracted));
  if ("conversation" in target) return seedsOfConversation(db, target.conversation, target.keepMemories);
  return "phrase" in target ? seedsOfPhrase(db, target.phrase) : seedsOfId(db, target.id);
}

/** What was said in other conversations stays, even if it drew on a memory that goes. */
function seedsOfConversation(db: Database, conversation: number, keepMemories: boolean): Seeds {
  const messages = positionsIn(db, conversation);
  const memories = keepMemories ? [] : messages.flatMap((seq) => drawnFrom(db, seq).map(({ id }) => id));
  return { phrases: [], memories, histories: [], messages, cited: [] };
}

/** Its words are hunted only in its own conversation's replies. Otherwise a guest could erase any phrase by saying it. */
function seedsOfRetraction(db: Database, retracted: Message): Seeds {
  const { seq, conversation, text } = retracted;
  const holds = matcher(isDistinctive(text) ? [text] : []);
  const quoting = everyMessage(db, seq)
    .filter((later) => later.conversation === conversation && later.role !== "user" && holds(later.text))
    .map((later) => later.seq);
  // What an agent stores is put down to the first of the messages that its turn answers.
  const stored = drawnFrom(db, firstOfTurn(db, retracted)).filter(
    ({ version }) => version.author === "agent",
  );
  const memories = [...drawnFrom(db, seq), ...stored].map(({ id }) => id);
  return { phrases: [], memories, histories: [], messages: [seq, ...quoting], cited: memories };
}

function firstOfTurn(db: Database, { seq, run, role }: Message): number {
  const before = role === "user" && run && findMessage(db, seq - 1);
  return before && before.run === run && before.role === "user" ? firstOfTurn(db, before) : seq;
}

function seedsOfPhrase(db: Database, phrase: string): Seeds {
  const holds = matcher([phrase]);
  const termsOf = (text: string): Set<string> => new Set(text.toLowerCase().match(/[\p{L}\p{N}]+/gu));
  const isIn = (content: Partial<Contents["write"]>): boolean => {
    const written = writtenIn(content);
    if (written.some(holds)) return true;
    // As it is shown, unless the phrase is only the template's words.
    const shown = content.version ? render(content.version, "full") : "";
    return holds(shown) && !termsOf(phrase).isDisjointFrom(termsOf(written.join(" ")));
  };
  const ever = new Set<string>();
  for (const { entry, payload } of recordsAfter(db, 0)) {
    const ofMemory = payload && (entry.kind === "write" || entry.kind === "head");
    if (ofMemory && isIn(JSON.parse(payload.body) as Partial<Contents["write"]>)) ever.add(entry.subject);
  }
  const memories = [...ever].filter((id) => isIn(storedMemory(db, id) ?? {}));
  return { phrases: [phrase], memories, histories: [...ever], messages: [], cited: [] };
}

/** A memory takes along its twins, what they superseded and the messages that said it. */
function seedsOfId(db: Database, id: string): Seeds {
  const memory = storedMemory(db, id);
  if (!memory) return seedsOfMessages(db, messagesNamed(db, id));
  const twins = findMemories(db, OWNER, { outdated: true }).filter(({ text }) =>
    saysTheSame(text, memory.text),
  );
  const ids = [
    ...reachedBy(
      db,
      "supersedes",
      twins.map((twin) => twin.id),
      "out",
    ),
  ];
  const versions = ids.flatMap((each) => versionsOf(db, storedMemory(db, each) as Memory));
  const messages = versions.flatMap((version) => [
    ...(version.source && findMessage(db, version.source) ? [version.source] : []),
    ...restatementsOf(db, version),
  ]);
  return {
    phrases: versions.map(gistOf).filter(isDistinctive),
    memories: ids,
    histories: [],
    messages,
    cited: ids,
  };
}

/** A message takes along the memories drawn from it. */
function seedsOfMessages(db: Database, named: Message[]): Seeds {
  const memories = named.flatMap(({ seq }) => drawnFrom(db, seq).map(({ id }) => id));
  const phrases = named.map(({ text }) => text).filter(isDistinctive);
  return { phrases, memories, histories: [], messages: named.map(({ seq }) => seq), cited: memories };
}

/** By its own id, or as a prompt names it. */
function messagesNamed(db: Database, id: string): Message[] {
  const [position] = citedMessages(`(${id})`);
  const named = everyMessage(db)
    .filter((message) => message.id === id || message.seq === position)
    .toArray();
  const { size } = new Set(named.map(({ conversation }) => conversation));
  if (size === 0) throw new Refusal("not_found", `There is no memory or message "${id}".`);
  if (size === 1) return named;
  throw new Refusal(
    "conflict",
    `Messages in ${size} conversations have the id "${id}". Forget a phrase of the one you mean.`,
  );
}

function restatementsOf(db: Database, version: Version): number[] {
  return keywordSearch(db, OWNER, { text: gistOf(version), limit: MOST_RESTATEMENTS, now: Date.now() })
    .filter(({ kind, key }) => kind === "message" && restates(readMessage(db, key).text, version))
    .map(({ key }) => key);
}

export function isDistinctive(text: string): boolean {
  const words = new Intl.Segmenter("en", { granularity: "word" }).segment(text.slice(0, 200));
  return [...words].filter(({ isWordLike }) => isWordLike).length >= DISTINCTIVE_WORDS;
}

/** The words that someone wrote into a memory, without the names and fixed values of its fields. */
function writtenIn({ version, head }: Partial<Contents["write"]>): string[] {
  const fixed = ["type", "polarity", "stance", "outcome", "status", "strength"];
  const data = Object.entries(version?.data ?? {}).filter(([field]) => !fixed.includes(field));
  return [
    ...data.flatMap(([, value]) => value),
    ...(version?.terms ?? []),
    ...(head?.tags ?? []),
    ...(head?.frames ?? []).map(({ ref }) => ref),
  ].filter((value) => typeof value === "string");
}
