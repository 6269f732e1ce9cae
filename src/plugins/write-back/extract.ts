import { z } from "zod";
import type { Actor } from "../../actor/interfaces/actor.ts";
import { modelOf } from "../../actor/models/models.ts";
import { ownWords } from "../../actor/runs/own-words.ts";
import { localTime, timeZoneOf } from "../../actor/account/profile.ts";
import { findRun } from "../../actor/runs/runs.ts";
import { objectIn } from "../../agent/client/json-answer.ts";
import { askOnce } from "../../agent/model.ts";
import type { Database } from "../../platform/db/database.ts";
import { render } from "../../cortex/memory/forms.ts";
import { mark } from "../../platform/db/kv.ts";
import { DATA_SCHEMAS, type Draft, Head, Terms } from "../../cortex/memory/memory-types.ts";
import { type Line, messagesBefore } from "../../cortex/messages/messages.ts";
import { sentencesIn, tellingWords } from "../../cortex/memory/restatement.ts";
import type { View } from "../../cortex/scope.ts";
import { voiceOf } from "../../cortex/search/text/voice.ts";
import { wordsOf } from "../../cortex/search/text/words.ts";
import { clipToTokens, estimateTokens } from "../../cortex/tokens.ts";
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
export const languages = mark<string[]>("write-back-languages");

export interface Candidate {
  draft: Draft & { source: number };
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
  return wordsOf(words).length > 1 && voiceOf({ role: "user", text: words }) === "statement";
}

/**
 * What the cheap model finds lasting in some messages of one scope. It sees the user's own words, and the questions
 * that they answer. A question that was written after reading outside text is kept out of that call: its answer is
 * read apart, and what comes of that is not trusted.
 */
export async function extract(actor: Actor, view: View, batch: readonly Unread[]): Promise<Candidate[]> {
  const seqs = new Set(batch.map(({ message }) => message.seq));
  const passages = batch
    .filter(({ words }) => words !== "")
    .map((unread) => explain(actor.db, view, unread, seqs));
  const clean = passages.map((passage) =>
    passage.asked?.untrusted ? { ...passage, asked: undefined } : passage,
  );
  const trusted = await ask(actor, clean);
  const doubtful = passages.filter(({ asked }) => asked?.untrusted);
  // What needs nothing from the question has been found already, or is not worth keeping.
  const others = (await ask(actor, doubtful)).filter(({ draft }) => {
    const { words = "", asked } = doubtful.find(({ message }) => message.seq === draft.source) ?? {};
    const fromQuestion = tellingWords(asked?.text ?? "").difference(tellingWords(words));
    return !fromQuestion.isDisjointFrom(tellingWords(render(draft, "full")));
  });
  return [...trusted, ...others.map((found) => ({ ...found, draft: { ...found.draft, untrusted: true } }))];
}

function explain(db: Database, view: View, unread: Unread, batch: ReadonlySet<number>): Passage {
  if (estimateTokens(unread.words) > SHORT_MESSAGE) return { ...unread, earlier: [], asked: undefined };
  const { conversation, seq } = unread.message;
  const { lines } = messagesBefore(db, view, { conversation, before: seq, limit: 4 });
  const earlier = lines
    .filter((line) => line.role === "user" && !batch.has(line.seq))
    .flatMap((line) => clipToTokens(ownWords(line, findRun(db, line.run ?? "")), EARLIER_TOKENS) || []);
  const isAnswer = voiceOf({ role: "user", text: unread.words }) === "statement";
  return { ...unread, earlier, asked: isAnswer ? lastQuestion(lines.at(-1)) : undefined };
}

/** With the sentence before it, which often names its subject. */
function lastQuestion(reply: Line | undefined): Passage["asked"] {
  if (reply?.role !== "assistant") return undefined;
  const sentences = sentencesIn(reply.text.slice(-3 * QUESTION_CHARACTERS));
  const end = sentences.findLastIndex((sentence) => /[?？؟][\s*_"”)]*$/.test(sentence)) + 1;
  const text = sentences.slice(Math.max(0, end - (reply.untrusted ? 1 : 2)), end).join(" ");
  return end > 0
    ? { text: text.slice(-QUESTION_CHARACTERS).toWellFormed(), untrusted: reply.untrusted }
    : undefined;
}

async function ask(actor: Actor, passages: readonly Passage[]): Promise<Candidate[]> {
  if (!passages.some(({ words, asked }) => asked || mayTellSomething(words))) return [];
  const { db } = actor;
  const known = languages.read(db) ?? [];
  const text = [
    ...(known.length > 0 ? [`The user has written in: ${known.join(", ")}`] : []),
    ...transcript(passages, timeZoneOf(db)),
  ].join("\n");
  const { model } = modelOf(actor, { cheap: true, cause: "write-back" });
  const written = await askOnce(model, { system: INSTRUCTIONS, text, signal: new AbortController().signal });
  const answer = Answer.safeParse(objectIn(written)).data;
  // An answer that was cut off or garbled would otherwise cost the whole batch.
  if (!answer && passages.length > 1 && written.includes('"memories"')) {
    const half = Math.ceil(passages.length / 2);
    return [...(await ask(actor, passages.slice(0, half))), ...(await ask(actor, passages.slice(half)))];
  }
  const added = answer?.languages.filter((code) => !known.includes(code)) ?? [];
  if (added.length > 0) languages.write(db, [...new Set([...added, ...known])].slice(0, MAX_LANGUAGES));

  const found = (answer?.memories ?? []).flatMap((raw) => readCandidate(raw, passages) ?? []);
  return passages.flatMap(({ message }) =>
    found.filter(({ draft }) => draft.source === message.seq).slice(0, MAX_PER_MESSAGE),
  );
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

function readCandidate(raw: unknown, passages: readonly Passage[]): Candidate | undefined {
  const fields = z.record(z.string(), z.unknown()).safeParse(raw).data ?? {};
  const filled = Object.fromEntries(
    Object.entries(fields).filter(([, value]) => value !== null && value !== ""),
  );
  const schema = DATA_SCHEMAS.find(({ shape }) => shape.type.value === filled.type);
  const data = schema?.strip().safeParse(filled).data;
  const source = data && findSource(render({ data }, "full"), passages[Number(filled.from) - 1], passages);
  if (!data || !source) return undefined;
  const terms = (Array.isArray(filled.terms) ? filled.terms : []).flatMap(
    (term) => Terms.element.safeParse(term).data ?? [],
  );
  return {
    draft: { data, terms: terms.slice(0, MAX_TERMS), author: "write-back", source, confidence: CONFIDENCE },
    importance: Head.shape.importance.safeParse(filled.importance).data,
  };
}

/** A memory that shares no word with a message, or with the question that it answers, was made up. */
function findSource(
  memory: string,
  named: Passage | undefined,
  passages: readonly Passage[],
): number | undefined {
  const words = tellingWords(memory);
  const shared = (passage: Passage): number =>
    words.intersection(tellingWords(`${passage.words} ${passage.asked?.text ?? ""}`)).size;
  const best = named && shared(named) > 0 ? named : passages.toSorted((a, b) => shared(b) - shared(a))[0];
  return best && shared(best) > 0 ? best.message.seq : undefined;
}
