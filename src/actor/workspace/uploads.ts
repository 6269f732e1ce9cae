// Files that people send on a channel. The owner's private ones join the workspace; the rest stay with their room, for a while.
import { Buffer } from "node:buffer";
import type { Scope } from "../../cortex/scope.ts";
import type { Actor } from "../interfaces/actor.ts";
import { checkFileSize, contentOf, MAX_FILE_BYTES } from "./content.ts";
import { RESULTS } from "./paths.ts";
import { shelveResult } from "./results.ts";
import { findFile } from "./store.ts";
import { saveFile } from "./workspace.ts";

const LONGEST_NAME = 100;
/** The workspace tells a file's kind by its name, and a pasted image or a sticker may have none. */
const ENDINGS = new Map([
  ["image/png", /\.png$/i],
  ["image/jpeg", /\.jpe?g$/i],
  ["image/gif", /\.gif$/i],
  ["image/webp", /\.webp$/i],
  ["application/pdf", /\.pdf$/i],
]);

/** As its sender describes it. */
export interface SentFile {
  name: string;
  type?: string | undefined;
  size?: number | undefined;
}

interface Delivery {
  scope: Scope;
  /** One of its own. */
  folder: string;
  download(maxBytes: number): Promise<Uint8Array>;
  /** Its message can be taken back or forgotten during the download. */
  isWanted(): boolean;
}

/** Returns its path. A Refusal says why the file cannot be had. */
export async function keepSentFile(actor: Actor, file: SentFile, delivery: Delivery): Promise<string> {
  const { db } = actor;
  const { scope, folder } = delivery;
  const path = `${scope === "owner" ? "" : `${RESULTS}/`}${folder}/${fileName(file)}`;
  if (findFile(db, path)) return path;
  checkFileSize(file.size ?? 0);
  const bytes = await delivery.download(MAX_FILE_BYTES);
  const content = await contentOf(path, Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
  if (!delivery.isWanted()) return path;
  if (scope === "owner") saveFile(actor, path, content, { uploaded: true, untrusted: true });
  else shelveResult(db, path, content, { uploaded: true, untrusted: true, scope });
  return path;
}

function fileName({ name, type = "" }: SentFile): string {
  const safe = name
    .normalize("NFC")
    .replace(/[\p{C}\p{Zl}\p{Zp}/\\]/gu, "_")
    .slice(-LONGEST_NAME)
    .toWellFormed();
  const base = safe.replace(/^[.\s]+|\s+$/g, "") || "file";
  return ENDINGS.get(type)?.test(base) === false ? `${base}.${type.split("/")[1]}` : base;
}
