// What a file is, and whether it has text. That is settled once, when it is written, so that reading, searching and
// forgetting are synchronous and no damaged document can hold up the agenda.

import { Buffer, isUtf8 } from "node:buffer";
import { UserError } from "../../platform/errors.ts";
import { extractDocumentText, extractPdfPages } from "../../platform/formats/document-text.ts";

export interface FileContent {
  type: string;
  bytes: Buffer;
  /** Of a PDF or a page. */
  text?: string | undefined;
  fault?: string | null;
}

export const PDF = "application/pdf";
export const HTML = "text/html";
export const CSV = "text/csv";
export const MARKDOWN = "text/markdown";
export const PLAIN = "text/plain";
export const MAX_FILE_BYTES = 10 * 2 ** 20;

const TYPES = new Map([
  ["pdf", PDF],
  ["html", HTML],
  ["htm", HTML],
  ["csv", CSV],
  ["tsv", CSV],
  ["md", MARKDOWN],
  ["markdown", MARKDOWN],
  ["txt", PLAIN],
  ["png", "image/png"],
  ["jpg", "image/jpeg"],
  ["jpeg", "image/jpeg"],
  ["gif", "image/gif"],
  ["webp", "image/webp"],
]);

export function checkFileSize(bytes: number): void {
  if (bytes > MAX_FILE_BYTES)
    throw new UserError("too_large", `A file can have at most ${MAX_FILE_BYTES / 2 ** 20} MB.`);
}

export function isDocument(type: string): boolean {
  return type === PDF || type === HTML;
}

export function isImage(type: string): boolean {
  return type.startsWith("image/");
}

export async function parseFileContent(path: string, bytes: Buffer): Promise<FileContent> {
  const isText = isUtf8(bytes) && !bytes.includes(0);
  const named = TYPES.get(/\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? "");
  const type = named ?? (isText ? PLAIN : "application/octet-stream");
  const without = (fault: string): FileContent => ({ type, bytes, fault });
  if (isImage(type))
    return without("It is an image, which can be seen only when it is attached to a message.");
  if (!named && !isText) return without("It is not UTF-8 text, HTML or a PDF.");
  if (type !== PDF && !isText)
    return without(
      `It ${bytes.includes(0) ? "holds NUL bytes, as UTF-16 does" : "is not UTF-8"}. Save it as UTF-8 text.`,
    );
  if (!isDocument(type)) return { type, bytes };
  try {
    const text =
      type === PDF ? (await extractPdfPages(bytes)).join("\f") : await extractDocumentText(bytes, type);
    if (Buffer.byteLength(text) > MAX_FILE_BYTES)
      return without(`Its text is over ${MAX_FILE_BYTES / 2 ** 20} MB. Split it.`);
    return { type, bytes, text };
  } catch (error) {
    return without((error as Error).message);
  }
}
