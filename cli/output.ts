// Results go to stdout, and all else to stderr.
import { type Failure, toFailure } from "./failure.ts";
import { program } from "./program.ts";

/** Control characters that a terminal would act on. A model or a stranger in a room can write them. */
const CONTROLS = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

export function isJson(): boolean {
  return program.opts().json === true;
}

export function harmless(text: string): string {
  return text.replace(CONTROLS, (character) => (character === "\r" ? "" : "\ufffd"));
}

/** Prints `data` under --json, and otherwise `text`. */
export function print(data: unknown, text: string): void {
  if (isJson()) console.log(JSON.stringify(data));
  else if (text !== "") console.log(process.stdout.isTTY ? harmless(text) : text);
}

export function note(text: string): void {
  progress("");
  console.error(harmless(text));
}

/** A line that the next one replaces. Only a person at a terminal is shown it. */
export function progress(text: string): void {
  const { stderr } = process;
  if (stderr.isTTY) stderr.write(`\r\x1b[K${harmless(text).slice(0, stderr.columns - 1)}`);
}

export function printFailure(error: unknown): Failure {
  const failure = toFailure(error);
  if (process.env.DEBUG) console.error(error);
  if (isJson()) print({ error: { code: failure.code, message: failure.message } }, "");
  else note(failure.message);
  return failure;
}

/** Rows in columns, each on one line. */
export function table(rows: readonly (readonly string[])[]): string {
  const widthOf = (column: number): number =>
    rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0);
  const widths = rows[0]?.slice(0, -1).map((_, column) => widthOf(column)) ?? [];
  return rows
    .map((row) => row.map((cell, column) => cell.replace(/\s+/g, " ").padEnd(widths[column] ?? 0)).join("  "))
    .join("\n");
}
