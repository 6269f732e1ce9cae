// How memories and past messages are shown to a model.

import type { Memory } from "../journal/projection.ts";
import { MEDIUM_TOKENS, type MemoryForm, renderMemory } from "../memory/forms.ts";
import { isValidAt } from "../memory/validity.ts";
import type { SearchQuery } from "../search/match.ts";
import { excerpt } from "../search/text/words.ts";
import { clipToTokens, estimateTokens } from "../tokens.ts";
import type { MessageHit, RecallHit } from "./recall.ts";

/** Small models read a bare "my cat" as their own cat, so each line says whose words it holds. */
export function memoryLine({ id, version }: Memory, form: MemoryForm): string {
  return `- (${id}) ${describeSource(version)}: ${quoteLine(renderMemory(version, form))}${isValidAt({ version }, Date.now()) ? "" : " Not valid now."}`;
}

function describeSource({ author, untrusted }: Memory["version"]): string {
  if (untrusted) return "Noted, perhaps from outside text";
  return author === "consolidation" ? "In summary" : "The user told you";
}

/** `tokens` limits the length of a message's text. */
export function hitLine(
  hit: RecallHit,
  query: Pick<SearchQuery, "text" | "timeZone">,
  tokens = MEDIUM_TOKENS,
): string {
  if (hit.kind === "memory") {
    const contradictions = hit.contradictions
      .slice(0, 3)
      .map((other) => `\n  Contradicted by:${memoryLine(other, "short").slice(1)}`);
    return `${memoryLine(hit.memory, "medium")}${contradictions.join("")}`;
  }
  const text = hit.stillTrue ?? hit.message.text;
  const words = estimateTokens(text) > tokens ? clipToTokens(excerpt(text, query.text), tokens) : text;
  return `${messageLine({ ...hit.message, text: words }, query.timeZone)}${hit.outdated ? " This has changed since." : ""}`;
}

export function messageLine(
  { seq, role, speaker, at, text }: MessageHit["message"],
  timeZone?: string,
): string {
  const who = speaker?.replace(/\s+/g, " ") ?? (role === "user" ? "the user" : "you");
  return `- (said_${seq}) On ${localDay(at, timeZone)} ${who} said: ${quoteLine(text)}`;
}

/** Stands in for a message that would taint a clean turn. */
export function pointerTo(seq: number): string {
  return `[Left out, since it draws on outside text. If you need it, conversation_read opens said_${seq}.]`;
}

export function localDay(at: number, timeZone = "UTC"): string {
  return Temporal.Instant.fromEpochMilliseconds(at).toZonedDateTimeISO(timeZone).toPlainDate().toString();
}

/** The user's words in a line of one of these forms, without its id and date. Undefined for anyone else's. */
export function usersWordsIn(line: string): string | undefined {
  return /^- \(\w+\) (?:The user told you: |On \S+ the user said: )?"(.*)"$/.exec(line)?.[1];
}

/** The positions of the messages that a text cites as `(said_N)`. */
export function citedMessages(text: string): number[] {
  return [...text.matchAll(/\(said_(\d+)\)/g)].map(([, seq]) => Number(seq));
}

/**
 * Quotes a text on one line, so that it cannot pass for a heading or a list item. Nothing is escaped, so that
 * forgetting still finds it.
 */
export function quoteLine(text: string): string {
  return `"${text.replace(/\s+/g, " ")}"`;
}

/** "1 memory", "2 memories". */
export function formatCount(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : `${noun.replace(/y$/, "ie")}s`}`;
}
