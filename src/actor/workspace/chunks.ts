// A row holds at most 2 MB, so a file is a run of rows whose ids follow from its key.
import { Buffer } from "node:buffer";
import { and, eq, gte, lt } from "drizzle-orm";
import { type Database, param, prepared } from "../../platform/db/database.ts";
import { fileChunks } from "./tables.ts";

/** A file's own bytes, or the text that was drawn from a PDF or a page. */
export type ChunkKind = "bytes" | "text";

const CHUNK_BYTES = 256 * 1024;
const IDS_PER_PART = 1024;

const select = prepared((db) =>
  db
    .select()
    .from(fileChunks)
    .where(eq(fileChunks.id, param("id"))),
);

export function writeChunks(db: Database, key: number, part: ChunkKind, bytes: Buffer): void {
  for (let start = 0, id = firstId(key, part); start < bytes.length; start += CHUNK_BYTES, id++) {
    db.insert(fileChunks)
      .values({ id, bytes: Buffer.from(bytes.subarray(start, start + CHUNK_BYTES)) })
      .run();
  }
}

export function* readChunks(db: Database, key: number, part: ChunkKind): Generator<Buffer> {
  for (let id = firstId(key, part); ; id++) {
    const chunk = select(db).get({ id })?.bytes;
    if (chunk) yield chunk;
    if (chunk?.length !== CHUNK_BYTES) return;
  }
}

export function dropChunks(db: Database, key: number): void {
  db.delete(fileChunks)
    .where(and(gte(fileChunks.id, firstId(key, "bytes")), lt(fileChunks.id, firstId(key + 1, "bytes"))))
    .run();
}

function firstId(key: number, part: ChunkKind): number {
  return (key * 2 + Number(part === "text")) * IDS_PER_PART;
}
