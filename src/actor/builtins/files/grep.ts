import type { ToolOutput } from "../../../agent/tool.ts";
import { isImage, PDF } from "../../workspace/content.ts";
import { splitLines } from "../../workspace/lines.ts";
import type { StoredFile } from "../../workspace/store.ts";

interface Finder {
  /** Where the first match in a line starts, or -1. */
  find(line: string): number;
  /** The most work that one character can take. */
  cost: number;
}

const MAX_MATCHES = 50;
const SHOWN = { before: 60, length: 200 };
/** A clock does not move while a Worker computes, so work is counted: characters times the size of the pattern. */
const BUDGET = 100_000_000;
const LINE_COST = 20;
const MAX_PROGRAM_SIZE = 2000;
const PLAIN_WORDS = /^[^\\^$.*+?()[\]{}]*$/;

export async function grep(
  pattern: string,
  files: readonly StoredFile[],
  read: (file: StoredFile) => string,
): Promise<ToolOutput> {
  const finder = await compileFinder(pattern);
  const found: string[] = [];
  let untrusted = false;
  let budget = BUDGET;
  const result = (note: string): ToolOutput => ({ text: [...found, note].join("\n").trim(), untrusted });

  for (const file of files.filter(({ fault }) => !fault)) {
    for (const { text, start, number, page } of splitLines(read(file))) {
      budget -= text.length * finder.cost + LINE_COST;
      if (budget < 0 || found.length === MAX_MATCHES) {
        untrusted ||= file.untrusted;
        const why =
          budget < 0 ? "this is too much text for the pattern" : `that makes ${MAX_MATCHES} matches`;
        return result(`[Stopped in ${file.path}: ${why}. Narrow the path or the pattern.]`);
      }
      const at = finder.find(text);
      if (at < 0) continue;
      const from = text.length > SHOWN.length ? Math.max(0, at - SHOWN.before) : 0;
      const place = file.type === PDF ? `page ${page}` : `line ${number}`;
      found.push(
        `${file.path}, ${place}, offset ${start + from}: ${text.slice(from, from + SHOWN.length).toWellFormed()}`,
      );
      untrusted ||= file.untrusted;
    }
  }
  const skipped = files.filter(({ fault, type }) => fault && !isImage(type)).length;
  if (found.length === 0) found.push("No line matches.");
  return result(skipped > 0 ? `[Files that cannot be read as text were not searched: ${skipped}.]` : "");
}

/** RE2 never backtracks, so no pattern takes more than linear time. Plain words need no such care. */
async function compileFinder(pattern: string): Promise<Finder> {
  if (PLAIN_WORDS.test(pattern)) {
    const words = new RegExp(pattern, "iu");
    return { find: (line) => line.search(words), cost: 1 + pattern.length / 20 };
  }
  const { RE2JS } = await import("re2js");
  // Models write JavaScript's spelling, where \s also takes the no-break spaces of pages and PDFs.
  const compiled = await Promise.try(() =>
    RE2JS.compile(RE2JS.translateRegExp(pattern), RE2JS.CASE_INSENSITIVE),
  ).catch(({ message }: Error) => {
    throw new Error(`pattern: ${message}. It is read by RE2, which has no back-references or look-arounds.`);
  });
  const cost = compiled.programSize();
  if (cost > MAX_PROGRAM_SIZE) throw new Error("pattern: it repeats too much. Use smaller counts.");
  const find = (line: string): number => {
    const matcher = compiled.matcher(line);
    return matcher.find() ? matcher.start() : -1;
  };
  return { find, cost };
}
