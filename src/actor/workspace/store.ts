// The rows of the workspace, with no rules about who may read or write them.
import { Buffer } from "node:buffer";
import { and, eq, gt, lt } from "drizzle-orm";
import { type Database, param, prepared } from "../../platform/db/database.ts";
import { UserError } from "../../platform/errors.ts";
import { dropChunks, readChunks, writeChunks } from "./chunks.ts";
import { type FileContent, isDocument } from "./content.ts";
import { getFileArea } from "./paths.ts";
import { files } from "./tables.ts";

export type StoredFile = typeof files.$inferSelect;
export type FileOrigin = Pick<StoredFile, "uploaded" | "untrusted"> &
  Partial<Pick<StoredFile, "scope" | "run" | "at">>;

const IN_AREA = eq(files.shelf, param("shelf"));

const byPath = prepared((db) =>
  db
    .select()
    .from(files)
    .where(and(IN_AREA, eq(files.path, param("path")))),
);
const between = prepared((db) =>
  db
    .select()
    .from(files)
    .where(and(IN_AREA, gt(files.path, param("after")), lt(files.path, param("before"))))
    .orderBy(files.path),
);

export function findFile(db: Database, path: string): StoredFile | undefined {
  return byPath(db).get({ shelf: getFileArea(path), path });
}

/** All the files below a folder, by path. */
export function filesIn(db: Database, folder: string): StoredFile[] {
  // "0" is the character after "/".
  const [after, before] = folder ? [`${folder}/`, `${folder}0`] : ["", "\u{10ffff}\u{10ffff}"];
  return between(db).all({ shelf: getFileArea(folder), after, before });
}

export function readFileBytes(db: Database, { key }: StoredFile): Buffer {
  return Buffer.concat([...readChunks(db, key, "bytes")]);
}

/** A PDF's pages are separated by form feeds. */
export function readFileText(db: Database, { key, path, type, fault }: StoredFile): string {
  if (fault) throw new UserError("unsupported_media_type", `"${path}" cannot be read. ${fault}`);
  const chunks = readChunks(db, key, isDocument(type) ? "text" : "bytes");
  return new TextDecoder().decode(Buffer.concat([...chunks]));
}

/** Whether it is a PDF or a page whose text could be drawn from it. */
export function hasDrawnText({ type, fault }: StoredFile): boolean {
  return isDocument(type) && !fault;
}

/** All that `insertFile` needs to make a copy. */
export function readFileContent(db: Database, file: StoredFile): FileContent {
  const text = hasDrawnText(file) ? readFileText(db, file) : undefined;
  return { type: file.type, bytes: readFileBytes(db, file), text, fault: file.fault };
}

export function insertFile(db: Database, path: string, content: FileContent, origin: FileOrigin): StoredFile {
  const { type, bytes, text, fault } = content;
  const { uploaded, untrusted, scope = "owner", run, at = Date.now() } = origin;
  const shelf = getFileArea(path);
  const row = { shelf, path, type, size: bytes.length, fault, uploaded, untrusted, scope, run, at };
  const file = db.insert(files).values(row).returning().get();
  writeChunks(db, file.key, "bytes", bytes);
  if (text) writeChunks(db, file.key, "text", Buffer.from(text));
  return file;
}

export function moveFile(db: Database, { key }: StoredFile, path: string): void {
  db.update(files)
    .set({ shelf: getFileArea(path), path })
    .where(eq(files.key, key))
    .run();
}

export function dropFile(db: Database, { key }: StoredFile): void {
  dropChunks(db, key);
  db.delete(files).where(eq(files.key, key)).run();
}

/** Keeps as many of some files as fit, from the first on. The first `atLeast` stay whatever their size. */
export function pruneFiles(
  db: Database,
  ranked: StoredFile[],
  limit: { bytes: number; files: number },
  atLeast = 1,
): void {
  let bytes = 0;
  for (const [position, file] of ranked.entries()) {
    if (position < atLeast || (position < limit.files && bytes + file.size <= limit.bytes))
      bytes += file.size;
    else dropFile(db, file);
  }
}
