import { Buffer } from "node:buffer";
import type { ToolResult } from "../../agent/transcript.ts";
import { clipToTokens, estimateTokens } from "../../cortex/tokens.ts";
import type { Database } from "../../platform/db/database.ts";
import { shortId } from "../../platform/hash.ts";
import type { ToolContext, TurnContext } from "../interfaces/tool.ts";
import { type FileContent, MAX_FILE_BYTES, PLAIN } from "./content.ts";
import { RESULTS_FOLDER } from "./paths.ts";
import { type FileOrigin, filesIn, insertFile, pruneFiles } from "./store.ts";

export const READ_TOOL = "file_read";

const RESULT_SHARE = 0.1;
const MAX_RESULT_TOKENS = 8000;
const KEPT_RESULTS = { bytes: 20 * 2 ** 20, files: 100 };
/** A document may fill the window up to where compaction starts, less the room for the prompt and recent messages. */
const DOCUMENT = { share: 0.8, spare: 24_000 };
/** Some 150,000 real tokens: a book, and less than where providers start to charge double. */
const MAX_DOCUMENT_TOKENS = 200_000;
/** However small the window, reading on gets further. */
const MIN_PIECE_TOKENS = 10;

/** In tokens. A longer result is kept as a file. */
export function resultLimit({ windowTokens }: Pick<TurnContext, "windowTokens">): number {
  return Math.min(MAX_RESULT_TOKENS, windowTokens * RESULT_SHARE);
}

/** In tokens, of the user's own files at once. It is `atLeast` in a small window. Paging would resend all that came before. */
export function documentLimit({ windowTokens }: Pick<TurnContext, "windowTokens">, atLeast: number): number {
  return Math.min(MAX_DOCUMENT_TOKENS, Math.max(atLeast, windowTokens * DOCUMENT.share - DOCUMENT.spare));
}

/** Stores an oversize result where `file_read` finds it from this turn, with its taint, and returns its path. */
export function keepResult(context: ToolContext, name: string, result: ToolResult): string {
  const { actor, run } = context;
  const path = `${RESULTS_FOLDER}/${name}.txt`;
  const bytes = Buffer.from(clipToTokens(result.text, MAX_FILE_BYTES / 3));
  const origin = {
    uploaded: false,
    untrusted: result.untrusted === true || context.tainted(),
    scope: context.private ? "owner" : run.scope,
    run: run.id,
  } as const;
  storeResultFile(actor.db, path, { type: PLAIN, bytes }, origin);
  return path;
}

/** Keeps a file outside the owner's quota, until newer ones push it out. */
export function storeResultFile(db: Database, path: string, content: FileContent, origin: FileOrigin): void {
  db.transaction(() => {
    insertFile(db, path, content, origin);
    const newestFirst = filesIn(db, RESULTS_FOLDER).sort((a, b) => b.key - a.key);
    pruneFiles(db, newestFirst, KEPT_RESULTS);
  });
}

export function formatReadCall(path: string): string {
  return `${READ_TOOL} with path "${path}"`;
}

/** As much of a text from an offset as fits in some tokens, together with the call that gives the rest. */
export function formatTextPage(text: string, call: string, offset: number, tokens: number): string {
  const rest = text.slice(offset, offset + 4 * Math.max(MIN_PIECE_TOKENS, tokens));
  if (offset + rest.length === text.length && estimateTokens(rest) <= tokens) return rest.toWellFormed();
  const way = (end: number): string =>
    `\n[Up to character ${end} of ${text.length}. Call ${call} and offset ${end} to read on.]`;
  const room = Math.max(MIN_PIECE_TOKENS, Math.floor(tokens) - estimateTokens(way(text.length)));
  const { read } = new TextEncoder().encodeInto(rest, new Uint8Array(room * 3));
  return rest.slice(0, read).toWellFormed() + (offset + read < text.length ? way(offset + read) : "");
}

/** Stores an oversize result as a file. The model gets its start, and the call that reads the rest. */
export function shortenResult(context: ToolContext, result: ToolResult, limit: number): ToolResult {
  if (estimateTokens(result.text) <= limit || context.signal.aborted) return result;
  const start = clipToTokens(result.text, limit - 100).slice(0, -1);
  const path = keepResult(context, shortId("r"), result);
  const way = `Call ${formatReadCall(path)} and offset ${start.length} to read on.`;
  return {
    ...result,
    text: `${start}\n[This is the first ${start.length} of ${result.text.length} characters. ${way}]`,
  };
}
