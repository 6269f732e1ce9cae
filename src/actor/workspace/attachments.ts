import type { Buffer } from "node:buffer";
import { getQuirks } from "../../agent/client/providers/quirks.ts";
import type { Media, PdfDocument, UserEntry } from "../../agent/transcript.ts";
import { estimateTokens } from "../../cortex/tokens.ts";
import type { Database } from "../../platform/db/database.ts";
import { UserError } from "../../platform/errors.ts";
import { SCANNED_PDF_MESSAGE } from "../../platform/formats/document-text.ts";
import { getConfig } from "../config/config.ts";
import { modelSettings } from "../config/model-settings.ts";
import { modelsSection } from "../config/models-section.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { TurnContext } from "../interfaces/tool.ts";
import { isImage, PDF } from "./content.ts";
import { documentLimit, formatReadCall, formatTextPage } from "./results.ts";
import { findFile, readFileBytes, readFileText, type StoredFile } from "./store.ts";
import { requireFile } from "./workspace.ts";

/** In base64 this is 5 MB, the lowest limit among providers. */
const MAX_IMAGE_BYTES = 3.75 * 2 ** 20;
/** Each step of the turn holds several copies of them in memory. */
const MAX_MEDIA_BYTES = 8 * 2 ** 20;
/** A model that is sent a PDF gets an image of each page beside its text. */
const TOKENS_PER_PAGE = 1600;
/** For a scan whose list of pages is compressed. A page is rarely smaller. */
const SCANNED_PAGE_BYTES = 50_000;

/**
 * Returns the stored paths of a message's attachments, or throws an error that names the one that cannot be attached.
 */
export function checkAttachments(actor: Actor, paths: readonly string[]): string[] {
  const { db } = actor;
  const files = new Map(paths.map((given) => requireFile(db, given)).map((file) => [file.path, file]));
  for (const [{ path }, fault] of findAttachmentProblems([...files.values()])) {
    if (fault && !(fault === SCANNED_PDF_MESSAGE && hasPdfReader(actor)))
      throw new UserError("invalid", `attachments: "${path}" cannot be attached. ${fault}`);
  }
  return [...files.keys()];
}

/** A message with its attachments, as the model gets it. `tokens` is the room for their text in a small window. */
export function withAttachments(
  context: TurnContext,
  said: UserEntry,
  paths: readonly string[],
  tokens: number,
): UserEntry {
  if (paths.length === 0) return said;
  const { db } = context.actor;
  // A file may have changed while its message waited.
  const faults = findAttachmentProblems(
    paths
      .flatMap((path) => findFile(db, path) ?? [])
      .filter(({ scope }) => context.private || scope === context.view.writes),
  );
  const media: Media[] = [];
  const documents: PdfDocument[] = [];
  const files = [...faults.keys()];
  const share =
    documentLimit(context, tokens) / Math.max(1, files.filter(({ type }) => !isImage(type)).length);
  let room = files.reduce((left, { type, size }) => left - (isImage(type) ? size : 0), MAX_MEDIA_BYTES);
  const parts = paths.map((path) => {
    const [file, fault] = faults.entries().find(([each]) => each.path === path) ?? [];
    const unreadable = `[Attached: ${path}, which cannot be read. ${fault ?? "It has been deleted."}]`;
    if (!file || (fault && fault !== SCANNED_PDF_MESSAGE)) return unreadable;
    if (isImage(file.type)) {
      media.push({ name: path, type: file.type, base64: readFileBytes(db, file).toString("base64") });
      return `[Attached: ${path}]`;
    }
    const text = fault ? "" : readFileText(db, file);
    const excerpt = fault
      ? unreadable
      : `[Attached: ${path}]\n${formatTextPage(text, formatReadCall(path), 0, share)}`;
    if (file.type === PDF && file.size <= room) {
      room -= file.size;
      documents.push(describePdf(db, file, text, excerpt));
    }
    return excerpt;
  });
  const text = [said.text, ...parts].join("\n\n");
  return {
    ...said,
    text,
    untrusted: true,
    ...(media.length > 0 && { media }),
    ...(documents.length > 0 && { documents }),
  };
}

/** Its bytes are read only for a model that takes them. */
function describePdf(db: Database, file: StoredFile, text: string, excerpt: string): PdfDocument {
  const pages = text ? text.split("\f").length : countScannedPages(readFileBytes(db, file));
  let base64: string | undefined;
  return {
    name: file.path,
    pages,
    excerpt,
    extraTokens: pages * TOKENS_PER_PAGE + estimateTokens(text) - estimateTokens(excerpt),
    readBase64() {
      base64 ??= readFileBytes(db, file).toString("base64");
      return base64;
    },
  };
}

function countScannedPages(bytes: Buffer): number {
  const listed = bytes.toString("latin1").match(/\/Type\s?\/Page\b/g)?.length;
  return listed ?? Math.ceil(bytes.length / SCANNED_PAGE_BYTES);
}

/** Whether any model that the user can choose reads a PDF as it looks, and so needs no text in it. */
function hasPdfReader(actor: Actor): boolean {
  const own = Object.values(getConfig(actor, modelsSection));
  if (own.some(({ base_url, provider, id }) => base_url && getQuirks(base_url, provider, id).takesPdfs))
    return true;
  const { MODEL_BASE_URL, MODEL_PROVIDER, MODEL_MAIN } = modelSettings(actor.env);
  return getQuirks(MODEL_BASE_URL, MODEL_PROVIDER, MODEL_MAIN).takesPdfs === true;
}

function findAttachmentProblems(files: readonly StoredFile[]): Map<StoredFile, string | null> {
  let total = 0;
  const faultOf = ({ type, size, fault }: StoredFile): string | null => {
    if (!isImage(type)) return fault;
    if (size === 0) return "It is empty.";
    if (size > MAX_IMAGE_BYTES)
      return `An image can have at most ${MAX_IMAGE_BYTES / 2 ** 20} MB. Scale it down.`;
    total += size;
    return total > MAX_MEDIA_BYTES
      ? `A message's images can have ${MAX_MEDIA_BYTES / 2 ** 20} MB in all.`
      : null;
  };
  return new Map(files.map((file) => [file, faultOf(file)]));
}
