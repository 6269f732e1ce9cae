// From a reply's Markdown to what is worth saying aloud.
import markdownIt from "markdown-it";

/** In characters: the lowest limit of one request among the providers. It is some two minutes of speech. */
const MAX_SPEECH_LENGTH = 2000;
/** Speech starts no later than this many characters into a sentence. */
const MAX_SENTENCE_LENGTH = 400;

const FENCE = /^[ \t>]*(`{3,}(?!.*`)|~{3,})/;
/** Unicode's rules take these for the end of a sentence. */
const NO_END = /(?:^[\s>#]*\d+|\b(?:Mrs?|Ms|Dr|Prof|St|vs|e\.g|i\.e|\p{Lu}))\. *$/u;

const markdown = markdownIt();
const segmenter = new Intl.Segmenter("en", { granularity: "sentence" });

export interface Sentence {
  words: string;
  /** Where in the Markdown the next begins. */
  end: number;
}

/** The first sentence after an offset that has anything to say, if it is complete. Code is passed over. */
export function nextSentence(text: string, from: number, isWhole: boolean): Sentence | undefined {
  for (let start = from; start < text.length; ) {
    const rest = text.slice(start);
    const [, fence] = FENCE.exec(rest) ?? [];
    const length = fence ? blockLength(rest, fence) : sentenceLength(rest);
    // What follows decides whether it ends there.
    if (length === rest.length && !isWhole) return undefined;
    start += length;
    const words = fence ? "" : spoken(rest.slice(0, length));
    if (/[\p{L}\p{N}]/u.test(words)) return { words, end: start };
  }
  return undefined;
}

/** As many of a finished reply's sentences as one request takes. */
export function toSpeechText(text: string): string {
  let speech = "";
  for (let next = nextSentence(text, 0, true); next; next = nextSentence(text, next.end, true)) {
    if (speech.length + next.words.length > MAX_SPEECH_LENGTH) break;
    speech += `${next.words}\n`;
  }
  return speech.trim();
}

function blockLength(text: string, fence: string): number {
  const closing = new RegExp(`\\n[ \\t>]*${fence}${fence[0]}*[ \\t\\r]*\\n`).exec(text);
  return closing ? closing.index + closing[0].length : text.length;
}

function sentenceLength(text: string): number {
  const head = text.slice(0, MAX_SENTENCE_LENGTH);
  for (const { index, segment } of segmenter.segment(head)) {
    const end = index + segment.length;
    if (end === head.length) break;
    const sofar = head.slice(0, end);
    // A question mark in an address ends nothing, and nor does the ! of an image.
    if (!NO_END.test(sofar) && !/[!-~]$/.test(sofar)) return end;
  }
  return head === text ? text.length : head.lastIndexOf(" ") + 1 || head.length;
}

function spoken(source: string): string {
  const pieces = markdown
    .parse(source.trim(), {})
    .flatMap(({ children }) => children ?? [])
    .map(({ type, content }) => (type.endsWith("break") ? " " : content));
  return (
    pieces
      .join("")
      .replace(/\bhttps?:\/\/(?:www\.)?([\w.-]*\w)\S*/g, "$1")
      .replace(/^\||\|$/g, "")
      .replace(/\s*\|/g, ",")
      // Emphasis that spans two sentences is left half open in each.
      .replace(/\*{2,}|~~|(?<!\S)[*_](?=\S)|(?<=\S)[*_](?!\S)/g, "")
      .replace(/\s+/g, " ")
      .trim()
      .toWellFormed()
  );
}
