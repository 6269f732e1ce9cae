// Parses the first word of a message: a command, or a mention.
import { findClosestWord } from "../../platform/did-you-mean.ts";

interface ParsedCommand {
  /** In lower case. */
  name: string;
  words: string;
}

/** Parses `/name words` or `!name words`. A file path such as /tmp/a or /a.txt is not a command. */
export function splitCommand(text: string): ParsedCommand | undefined {
  return split(/^\s*[/!／！]([a-z][\w-]{0,31})(?:\s|[.!?]*\s*$)/i, text);
}

/** `@name words`. A model's name can hold dots, slashes and colons. */
export function splitMention(text: string): ParsedCommand | undefined {
  return split(/^\s*@([\w./:-]{0,199}\w)[:,]?\s+(?=\S)/, text);
}

/** An unknown name followed by text, as in "/tmp is full", is a command only if it looks like a typo for a known one. */
export function isMeantAsCommand({ name, words }: ParsedCommand, known: readonly string[]): boolean {
  return words === "" || known.includes(name) || findClosestWord(name, known)?.close === true;
}

/** The first word in lower case, and the rest as typed. */
export function firstWord(words: string): [word: string, rest: string] {
  const [word = ""] = words.split(/\s/, 1);
  return [word.toLowerCase(), words.slice(word.length).trim()];
}

function split(start: RegExp, text: string): ParsedCommand | undefined {
  const [head, name] = start.exec(text) ?? [];
  return head && name ? { name: name.toLowerCase(), words: text.slice(head.length).trim() } : undefined;
}
