// Cuts a file's text into the passages that are searched and cited.
import { CSV, HTML, MARKDOWN, splitLines, type TextLine } from "../../actor/index.ts";
import { WIDE_STOPS } from "../../cortex/index.ts";
import { detectCsvHeader, parseCsvRecords } from "./csv.ts";
import type { passages } from "./tables.ts";

export type Passage = Omit<typeof passages.$inferSelect, "key" | "document">;

/** A stretch of text that is best kept whole: a line, or a table's row. */
interface Unit extends Pick<TextLine, "text" | "start" | "number" | "page"> {
  lastLine?: number;
  heading?: string;
  isHeading?: boolean;
}

/** In characters. A passage ends at a blank line once it is half as long. */
const MAX_PASSAGE_LENGTH = 900;
const MAX_HEADING_LENGTH = 400;
const PIECES = new RegExp(
  String.raw`.{1,${MAX_PASSAGE_LENGTH}}$|.{${MAX_PASSAGE_LENGTH / 2},${MAX_PASSAGE_LENGTH}}(?:[.!?]\s|[${WIDE_STOPS}])|.{${MAX_PASSAGE_LENGTH / 2},${MAX_PASSAGE_LENGTH}}\s|.{1,${MAX_PASSAGE_LENGTH}}`,
  "gsu",
);

export function* splitPassages(text: string, type: string): Generator<Passage> {
  const units =
    type === CSV
      ? splitCsvRows(text)
      : type === MARKDOWN || type === HTML
        ? splitMarkdownLines(text)
        : splitLines(text);
  let open: Passage | undefined;
  let hasBody = false;
  for (const unit of splitLongUnits(units)) {
    const blank = unit.text.trim() === "";
    const end = unit.start + unit.text.length;
    const full =
      open &&
      (blank
        ? open.text.length > MAX_PASSAGE_LENGTH / 2
        : end - open.offset > MAX_PASSAGE_LENGTH * (hasBody ? 1 : 2));
    if (open && (full || unit.page !== open.page || (unit.isHeading && hasBody))) {
      yield open;
      open = undefined;
    }
    if (blank) continue;
    hasBody = (open !== undefined && hasBody) || !unit.isHeading;
    const { offset = unit.start, firstLine = unit.number } = open ?? {};
    open = {
      heading: (unit.heading ?? "").slice(0, MAX_HEADING_LENGTH).toWellFormed(),
      text: text.slice(offset, end),
      offset,
      firstLine,
      lastLine: unit.lastLine ?? unit.number,
      page: unit.page,
    };
  }
  if (open) yield open;
}

function* splitLongUnits(units: Iterable<Unit>): Generator<Unit> {
  for (const unit of units) {
    if (unit.text.length <= MAX_PASSAGE_LENGTH) yield unit;
    else
      for (const { 0: text, index } of unit.text.matchAll(PIECES))
        yield { ...unit, text, start: unit.start + index };
  }
}

function* splitCsvRows(text: string): Generator<Unit> {
  const heading = detectCsvHeader(text);
  for (const record of parseCsvRecords(text)) yield { ...record, page: 1, heading };
}

/** Markdown's lines, each with the headings that it stands under. */
function* splitMarkdownLines(text: string): Generator<Unit> {
  const underline = /(?:(=+)|-{2,})[ \t]*$/my;
  const trail: string[] = [];
  let [heading, fence, afterBlank, underlined] = ["", "", true, false];
  for (const line of splitLines(text)) {
    const marks = /^\s*(`{3,}(?!.*`)|~{3,})/.exec(line.text.slice(0, MAX_PASSAGE_LENGTH))?.[1];
    if (marks) fence = !fence ? marks : marks.startsWith(fence) ? "" : fence;
    underline.lastIndex = line.next;
    const hashes = fence ? undefined : /^ {0,3}(#{1,6})\s/.exec(line.text)?.[1];
    const below = !fence && !hashes && afterBlank && /\p{L}/u.test(line.text) ? underline.exec(text) : null;
    const level = hashes?.length ?? (below ? (below[1] ? 1 : 2) : 0);
    if (level > 0) {
      trail.length = level - 1;
      trail.push(
        line.text
          .slice(0, MAX_HEADING_LENGTH)
          .replace(/^\s*#+\s|\s#+\s*$/g, "")
          .trim(),
      );
      heading = trail.filter(Boolean).join(" > ");
    }
    yield { ...line, heading, isHeading: level > 0 || underlined };
    [afterBlank, underlined] = [line.text.trim() === "", below !== null];
  }
}
