import { Buffer } from "node:buffer";
import { Uint8ArrayReader, ZipWriter } from "@zip.js/zip.js/lib/zip-core-custom.js";
import { withoutQuotations } from "../../../platform/log.ts";
import type { Credential } from "../../account/credential.ts";
import { createRevocationWatcher } from "../../http/revocations.ts";
import { PART_BYTES, type TempBlob } from "../../http/temp-storage.ts";
import type { Actor } from "../../interfaces/actor.ts";
import { type ExportManifest, MANIFEST, manifestText, sha256 } from "./archive/format.ts";
import { allocateDownloadBlob } from "./downloads.ts";
import { snapshotAccount } from "./snapshot.ts";
import "../../../platform/formats/zip.ts";

interface Copy {
  head: Omit<ExportManifest, "files">;
  /** By file, the numbers of its parts in the temporary blob. */
  partsByFile: Map<string, number[]>;
}

const SENT_BYTES = 256 * 1024;

export function exportAccount(actor: Actor, credential: Credential | undefined): Response {
  const blob = allocateDownloadBlob(actor);
  const copy = copyOnto(blob, actor);
  const { readable, writable } = coalesceChunks();
  const writing = new AbortController();
  createRevocationWatcher(actor, credential)(writing.signal, () => blob.close());
  void writeZip(writable, blob, copy)
    .catch((error: unknown) => writable.abort(new Error(withoutQuotations(error))).catch(() => {}))
    .finally(() => {
      writing.abort();
      blob.close();
    });
  return new Response(readable, {
    headers: {
      "Content-Type": "application/zip",
      "Content-Disposition": `attachment; filename="dormouse-${copy.head.exportedAt.slice(0, 10)}.zip"`,
      "Cache-Control": "no-store",
    },
  });
}

/** A zip is written in many small pieces, and each would be a message of its own between the Actor and the Worker. */
function coalesceChunks(): TransformStream<Uint8Array, Uint8Array> {
  let held: Uint8Array[] = [];
  let size = 0;
  const flush = (output: TransformStreamDefaultController<Uint8Array>): void => {
    if (size > 0) output.enqueue(Buffer.concat(held));
    [held, size] = [[], 0];
  };
  return new TransformStream({
    transform(piece, output) {
      held.push(piece);
      size += piece.length;
      if (size >= SENT_BYTES) flush(output);
    },
    flush,
  });
}

function copyOnto(blob: TempBlob, actor: Actor): Copy {
  const partsByFile: Copy["partsByFile"] = new Map();
  try {
    const head = snapshotAccount(actor, (name, bytes) => {
      const parts = Array.from({ length: Math.ceil(bytes.length / PART_BYTES) }, (_, n) =>
        // Copied, since storing a view stores all that it is a view of.
        blob.put(new Uint8Array(bytes.subarray(n * PART_BYTES, (n + 1) * PART_BYTES))),
      );
      partsByFile.set(name, parts);
    });
    return { head, partsByFile };
  } catch (error) {
    blob.close();
    throw error;
  }
}

/** It goes at the reader's pace, a file at a time. */
async function writeZip(output: WritableStream, blob: TempBlob, { head, partsByFile }: Copy): Promise<void> {
  const zip = new ZipWriter(output, { lastModDate: new Date(head.exportedAt) });
  const files: ExportManifest["files"] = {};
  for (const [name, parts] of partsByFile) {
    const bytes = Buffer.concat(parts.map((place) => blob.get(place) as Uint8Array));
    files[name] = { bytes: bytes.length, sha256: sha256(bytes) };
    await zip.add(name, new Uint8ArrayReader(bytes));
  }
  await zip.add(MANIFEST, new Uint8ArrayReader(Buffer.from(manifestText({ ...head, files }))));
  await zip.close();
}
