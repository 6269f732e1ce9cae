// Files that people send on a channel. The owner's private ones join the workspace; the rest stay with their room, for a while.
import { Buffer } from "node:buffer";
import type { Scope } from "../../cortex/scope.ts";
import type { Actor } from "../interfaces/actor.ts";
import { checkFileSize, MAX_FILE_BYTES, parseFileContent } from "./content.ts";
import { RESULTS_FOLDER } from "./paths.ts";
import { storeResultFile } from "./results.ts";
import { findFile } from "./store.ts";
import { saveFile } from "./workspace.ts";

const MAX_FILE_NAME_LENGTH = 100;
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

interface UploadSource {
  scope: Scope;
  /** One of its own. */
  folder: string;
  download(maxBytes: number): Promise<Uint8Array>;
  /** Its message can be taken back or forgotten during the download. */
  isWanted(): boolean;
}

/** Returns its path. A UserError says why the file cannot be had. */
export async function keepSentFile(actor: Actor, file: SentFile, delivery: UploadSource): Promise<string> {
  const { db } = actor;
  const { scope, folder } = delivery;
  const path = `${scope === "owner" ? "" : `${RESULTS_FOLDER}/`}${folder}/${fileName(file)}`;
  if (findFile(db, path)) return path;
  checkFileSize(file.size ?? 0);
  const bytes = await delivery.download(MAX_FILE_BYTES);
  const content = await parseFileContent(path, Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
  if (!delivery.isWanted()) return path;
  if (scope === "owner") saveFile(actor, path, content, { uploaded: true, untrusted: true });
  else storeResultFile(db, path, content, { uploaded: true, untrusted: true, scope });
  return path;
}

function fileName({ name, type = "" }: SentFile): string {
  const safe = name
    .normalize("NFC")
    .replace(/[\p{C}\p{Zl}\p{Zp}/\\]/gu, "_")
    .slice(-MAX_FILE_NAME_LENGTH)
    .toWellFormed();
  const base = safe.replace(/^[.\s]+|\s+$/g, "") || "file";
  return ENDINGS.get(type)?.test(base) === false ? `${base}.${type.split("/")[1]}` : base;
}
