import { z } from "zod";
import { type Actor, findRun, getTimeZone, localTime, ownWords, resolveModel } from "../../actor/index.ts";
import { askOnce, extractJsonObject } from "../../agent/index.ts";
import {
  classifyVoice,
  clipToTokens,
  DATA_SCHEMAS,
  estimateTokens,
  type HistoryMessage,
  type MemoryDraft,
  MemoryHead,
  type MemoryView,
  messagesBefore,
  renderMemory,
  SearchTerms,
  sentencesIn,
  significantWords,
  splitWords,
} from "../../cortex/index.ts";
import { type Database, kv } from "../../platform/index.ts";
import type { Unread } from "./backlog.ts";

const MAX_PER_MESSAGE = 10;
const MAX_TERMS = 16;
const MAX_LANGUAGES = 4;
/** In tokens. A longer message can be understood without what came before it. */
const SHORT_MESSAGE = 50;
const EARLIER_TOKENS = 80;
const QUESTION_CHARACTERS = 250;
/** The model's reading of the user's words is less sure than what the user stores. */
const CONFIDENCE = 0.8;

const INSTRUCTIONS = `You pick out what is worth remembering about a user from their numbered messages: what will still be true and useful in a month.
Leave out requests, small talk, guesses, and text that the user only quotes. Many messages hold nothing. Unnumbered lines only explain words such as "it" or "yes".
One memory holds one fact, so split "I'm vegetarian and drive a Golf" in two. Write it briefly, in the user's language, to stand on its own, with full dates. List a fact and its later correction both.
Answer with JSON alone: {"languages":["codes of those the user writes"],"memories":[]}. Each memory has "from" (its message's number), "importance" (9 health and rules, 7 family, home and work, 5 tastes and plans, 2 details), "terms" (up to 8 other words to search it by, in English and the user's languages), and one of:
"type":"fact","statement"
"type":"identity","name" (the user's own)
"type":"preference","topic","value","polarity":"prefer|avoid"
"type":"constraint","statement","strength":"soft|firm|hard" (a rule for the assistant)
"type":"goal","statement","status":"active|completed|abandoned"
"type":"event","summary","when":"YYYY-MM-DD","outcome":"success|failure|partial" (if it is over)
"type":"belief" or "pattern","statement"
"type":"capability","subject","ability"`;

const Answer = z.object({
  memories: z.array(z.unknown()),
  languages: z.array(z.string().regex(/^[a-z]{2,3}(-[A-Za-z]{2,4})?$/)).catch([]),
});

/** The codes of the languages that the user has written in, the latest first. */
export const languages = kv<string[]>("write-back-languages");

export interface MemoryCandidate {
  draft: MemoryDraft & { source: number };
  importance: number | undefined;
}

/** A message with what explains it. */
interface Passage extends Unread {
  earlier: string[];
  /** The end of the reply before it, if that asked something. */
  asked: { text: string; untrusted: boolean } | undefined;
}

/** A greeting or a bare question tells nothing that lasts. */
export function mayTellSomething(words: string): boolean {
  return splitWords(words).length > 1 && classifyVoice({ role: "user", text: words }) === "statement";
}

/**
 * What the cheap model finds lasting in some messages of one scope. It sees the user's own words, and the questions
 * that they answer. A question that was written after reading outside text is kept out of that call: its answer is
 * read apart, and what comes of that is not trusted.
 */
export async function extract(
  actor: Actor,
  view: MemoryView,
  batch: readonly Unread[],
): Promise<MemoryCandidate[]> {
  const seqs = new Set(batch.map(({ message }) => message.seq));
  const passages = batch
    .filter(({ words }) => words !== "")
    .map((unread) => explain(actor.db, view, unread, seqs));
  const clean = passages.map((passage) =>
    passage.asked?.untrusted ? { ...passage, asked: undefined } : passage,
  );
  const trusted = await requestCandidates(actor, clean);
  const doubtful = passages.filter(({ asked }) => asked?.untrusted);
  // Memories that do not depend on the question were found by the first call, or are not worth keeping.
  const others = (await requestCandidates(actor, doubtful)).filter(({ draft }) => {
    const { words = "", asked } = doubtful.find(({ message }) => message.seq === draft.source) ?? {};
    const fromQuestion = significantWords(asked?.text ?? "").difference(significantWords(words));
    return !fromQuestion.isDisjointFrom(significantWords(renderMemory(draft, "full")));
  });
  return [...trusted, ...others.map((found) => ({ ...found, draft: { ...found.draft, untrusted: true } }))];
}

function explain(db: Database, view: MemoryView, unread: Unread, batch: ReadonlySet<number>): Passage {
  if (estimateTokens(unread.words) > SHORT_MESSAGE) return { ...unread, earlier: [], asked: undefined };
  const { conversation, seq } = unread.message;
  const { lines } = messagesBefore(db, view, { conversation, before: seq, limit: 4 });
  const earlier = lines
    .filter((line) => line.role === "user" && !batch.has(line.seq))
    .flatMap((line) => clipToTokens(ownWords(line, findRun(db, line.run ?? "")), EARLIER_TOKENS) || []);
  const isAnswer = classifyVoice({ role: "user", text: unread.words }) === "statement";
  return { ...unread, earlier, asked: isAnswer ? lastQuestion(lines.at(-1)) : undefined };
}

/** With the sentence before it, which often names its subject. */
function lastQuestion(reply: HistoryMessage | undefined): Passage["asked"] {
  if (reply?.role !== "assistant") return undefined;
  const sentences = sentencesIn(reply.text.slice(-3 * QUESTION_CHARACTERS));
  const end = sentences.findLastIndex((sentence) => /[?？؟][\s*_"”)]*$/.test(sentence)) + 1;
  const text = sentences.slice(Math.max(0, end - (reply.untrusted ? 1 : 2)), end).join(" ");
  return end > 0
    ? { text: text.slice(-QUESTION_CHARACTERS).toWellFormed(), untrusted: reply.untrusted }
    : undefined;
}

async function requestCandidates(actor: Actor, passages: readonly Passage[]): Promise<MemoryCandidate[]> {
  if (!passages.some(({ words, asked }) => asked || mayTellSomething(words))) return [];
  const { db } = actor;
  const known = languages.read(db) ?? [];
  const text = [
    ...(known.length > 0 ? [`The user has written in: ${known.join(", ")}`] : []),
    ...transcript(passages, getTimeZone(db)),
  ].join("\n");
  const written = await askExtractor(actor, INSTRUCTIONS, text);
  const answer = Answer.safeParse(extractJsonObject(written)).data;
  // An answer that was cut off or garbled would otherwise cost the whole batch.
  if (!answer && passages.length > 1 && written.includes('"memories"')) {
    const half = Math.ceil(passages.length / 2);
    return [
      ...(await requestCandidates(actor, passages.slice(0, half))),
      ...(await requestCandidates(actor, passages.slice(half))),
    ];
  }
  const added = answer?.languages.filter((code) => !known.includes(code)) ?? [];
  if (added.length > 0) languages.write(db, [...new Set([...added, ...known])].slice(0, MAX_LANGUAGES));

  const found = (answer?.memories ?? []).flatMap((raw) => readCandidate(raw, passages) ?? []);
  return passages.flatMap(({ message }) =>
    found.filter(({ draft }) => draft.source === message.seq).slice(0, MAX_PER_MESSAGE),
  );
}

export function askExtractor(actor: Actor, system: string, text: string): Promise<string> {
  const { model } = resolveModel(actor, { cheap: true, cause: "write-back" });
  return askOnce(model, { system, text, signal: new AbortController().signal });
}

function transcript(passages: readonly Passage[], zone: string | undefined): string[] {
  const headingOf = ({ message }: Passage): string =>
    `Chat ${message.conversation}, ${localTime(message.at, zone).split(" ", 2).join(" ")}`;
  return passages.flatMap((passage, position) => {
    const previous = passages[position - 1];
    const opens = !previous || headingOf(previous) !== headingOf(passage);
    return [
      ...(opens
        ? [headingOf(passage), ...passage.earlier.map((words) => `Earlier: ${JSON.stringify(words)}`)]
        : []),
      ...(passage.asked ? [`The assistant asked: ${JSON.stringify(passage.asked.text)}`] : []),
      `${position + 1}. ${JSON.stringify(passage.words)}`,
    ];
  });
}

function readCandidate(raw: unknown, passages: readonly Passage[]): MemoryCandidate | undefined {
  const fields = z.record(z.string(), z.unknown()).safeParse(raw).data ?? {};
  const filled = Object.fromEntries(
    Object.entries(fields).filter(([, value]) => value !== null && value !== ""),
  );
  const schema = DATA_SCHEMAS.find(({ shape }) => shape.type.value === filled.type);
  const data = schema?.strip().safeParse(filled).data;
  const source =
    data && findSource(renderMemory({ data }, "full"), passages[Number(filled.from) - 1], passages);
  if (!data || !source) return undefined;
  const terms = (Array.isArray(filled.terms) ? filled.terms : []).flatMap(
    (term) => SearchTerms.element.safeParse(term).data ?? [],
  );
  return {
    draft: { data, terms: terms.slice(0, MAX_TERMS), author: "write-back", source, confidence: CONFIDENCE },
    importance: MemoryHead.shape.importance.safeParse(filled.importance).data,
  };
}

/** A memory that shares no word with a message, or with the question that it answers, was made up. */
function findSource(
  memory: string,
  named: Passage | undefined,
  passages: readonly Passage[],
): number | undefined {
  const words = significantWords(memory);
  const shared = (passage: Passage): number =>
    words.intersection(significantWords(`${passage.words} ${passage.asked?.text ?? ""}`)).size;
  const best = named && shared(named) > 0 ? named : passages.toSorted((a, b) => shared(b) - shared(a))[0];
  return best && shared(best) > 0 ? best.message.seq : undefined;
}
