// A table is searched and shown as it was written, so all that matters is where its rows end and which is the header.
import { splitLines } from "../../actor/index.ts";

interface CsvRecord {
  text: string;
  start: number;
  number: number;
  lastLine: number;
}

const DELIMITERS = ["\t", ";", ",", "|"];
const SAMPLED = 30;
/** A quote opens a cell only at its start, and one that is not closed within this length is just a character. */
const QUOTED = /(?<=^|[\t;,|] ?)"(?:[^"]|""){0,4000}"(?= ?[\t;,|]|$)/gm;

export function* parseCsvRecords(text: string): Generator<CsvRecord> {
  const cells = text.matchAll(QUOTED);
  let cell = cells.next().value;
  let first: { start: number; number: number } | undefined;
  for (const line of splitLines(text)) {
    first ??= line;
    const end = line.start + line.text.length;
    while (cell && cell.index + cell[0].length <= end) cell = cells.next().value;
    if (cell && cell.index < end) continue;
    yield {
      text: text.slice(first.start, end),
      start: first.start,
      number: first.number,
      lastLine: line.number,
    };
    first = undefined;
  }
}

/** The first row that is as wide as most and is mostly filled in. Titles and notes may stand above it. */
export function detectCsvHeader(text: string): string {
  const rows = parseCsvRecords(text)
    .map((record) => record.text.slice(0, 10_000))
    .filter((row) => /[\p{L}\p{N}]/u.test(row))
    .take(SAMPLED)
    .toArray();
  const tables = DELIMITERS.flatMap((delimiter) => {
    const split = rows.map((row) => ({
      row,
      cells: row.replace(QUOTED, (cell) => (cell === '""' ? "" : "x")).split(delimiter),
    }));
    return [...Map.groupBy(split, ({ cells }) => cells.length)].flatMap(([width, alike]) =>
      width > 1 ? [alike] : [],
    );
  });
  const [table = []] = tables.sort((a, b) => b.length - a.length);
  if (table.length * 2 < rows.length) return rows[0] ?? "";
  const filled = table.find(({ cells }) => cells.filter((cell) => cell.trim()).length * 2 > cells.length);
  return filled?.row ?? rows[0] ?? "";
}
