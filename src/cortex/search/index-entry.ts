// How a text is laid out in the keyword index. Entries carry all that the first pass of ranking needs, so that it
// reads no memory or message.
import { Buffer } from "node:buffer";
import { hash } from "../../platform/hash.ts";
import type { Period } from "./text/dates.ts";
import { VOICES, type Voice } from "./text/voice.ts";
import { formTokens } from "./text/word-forms.ts";
import { splitWords, toTerm } from "./text/words.ts";

export interface IndexEntry {
  key: number;
  text: string;
  speaker?: string | null;
  /** More words to find it by, such as a memory's search terms or a passage's headings. */
  labels?: readonly string[];
  voice: Voice;
  at: number;
  /** A memory's or a message's scope, or whatever else an index is divided by. */
  scope: string;
}

/** A rowid is a key, a voice and a size. The key leads, so that a higher rowid is a newer text. */
export const ROWIDS_PER_KEY = 256;
const SIZES = 64;
const BYTES_PER_SIZE = 256;
/** In a smaller text, repeating a word says little about what matters in it. */
export const REPEATS_FROM_SIZE = 2;
/** A token that every entry has, so that one look-up tells whether a scope has any entries. */
export const ANY_ENTRY = "+";
const WEEK = 7 * 24 * 60 * 60_000;

export function toRowid({ key, voice, text }: IndexEntry): number {
  return key * ROWIDS_PER_KEY + VOICES.indexOf(voice) * SIZES + computeSizeClass(text);
}

export function rowidToKey(rowid: number): number {
  return Math.floor(rowid / ROWIDS_PER_KEY);
}

/** `size` is about 1 for each fifty words. */
export function decodeRowid(rowid: number): { voice: Voice; size: number } {
  return { voice: VOICES[Math.floor((rowid % ROWIDS_PER_KEY) / SIZES)] ?? "reply", size: rowid % SIZES };
}

/** The terms of a text, its speaker and its labels, their other forms, a second token for each repeated term, and its week. */
export function buildIndexTokens({ text, speaker, labels = [], at }: IndexEntry): Set<string> {
  const tokens = new Set([ANY_ENTRY, weekToken(Math.floor(at / WEEK))]);
  const countsRepeats = computeSizeClass(text) >= REPEATS_FROM_SIZE;
  const terms = new Map<string, string>();
  for (const word of splitWords(text)) {
    const term = terms.get(word) ?? toTerm(word);
    terms.set(word, term);
    tokens.add(countsRepeats && tokens.has(term) ? repeatToken(term) : term);
  }
  for (const word of [speaker ?? "", ...labels].flatMap(splitWords)) tokens.add(toTerm(word));
  for (const token of [text, ...labels].flatMap(formTokens)) tokens.add(token);
  return tokens;
}

export function repeatToken(term: string): string {
  return `+${term}`;
}

export function weekTokens({ start, end, firstDay, dayAfter }: Period): string[] {
  const first = Math.floor(Math.min(start, firstDay) / WEEK);
  const length = Math.ceil(Math.max(end, dayAfter) / WEEK) - first;
  return Array.from({ length }, (_, week) => weekToken(first + week));
}

/**
 * The suffix of every token in a scope. A search then never reads entries out of view, so they cannot crowd out
 * others.
 */
export function toScopeSuffix(scope: string): string {
  return scope === "owner" ? "_" : `_${hash("scope", scope).slice(0, 8)}`;
}

function computeSizeClass(text: string): number {
  return Math.min(SIZES - 1, Math.round(Buffer.byteLength(text) / BYTES_PER_SIZE));
}

function weekToken(week: number): string {
  return `@${week < 0 ? "@" : ""}${Math.abs(week).toString(36)}`;
}
