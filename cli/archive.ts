import { openAsBlob } from "node:fs";
import { stat } from "node:fs/promises";
import type { Manifest } from "../src/cortex/journal/proofs.ts";
import { Failure } from "./failure.ts";
import { progress } from "./output.ts";

export interface Verified extends Pick<Manifest, "root" | "entries"> {
  exportedAt: string;
  files: number;
  /** How many signed plan envelopes it holds. */
  envelopes: number;
  /** The public keys that signed the envelopes. */
  keys: string[];
}

export async function openZip(path: string): Promise<Blob> {
  const found = await stat(path).catch(() => undefined);
  if (found?.isFile()) return openAsBlob(path, { type: "application/zip" });
  throw new Failure(
    "usage",
    found ? `${path} is not a file. Give the zip itself.` : `There is no file ${path}.`,
  );
}

/** Checks every file of an export against its manifest, the journal against its root, and the envelopes in it. */
export async function verifyZip(zip: Blob): Promise<Verified> {
  // Loaded now, so that the other commands do not wait for the zip library.
  const { Archive } = await import("../src/actor/builtins/portability/archive/open.ts");
  const { verifyArchiveJournal } = await import("../src/actor/builtins/portability/archive/verify.ts");
  const { Audit } = await import("../src/intent/plans/envelope.ts");
  try {
    const archive = await Archive.open({
      size: zip.size,
      read: (offset, length) => zip.slice(offset, offset + length).bytes(),
    });
    await archive.checkFiles((done, all) => progress(`Checking file ${done + 1} of ${all}`));
    progress("Checking the journal");
    const audit = new Audit();
    const { root, entries } = await verifyArchiveJournal(archive, (entry, body) => audit.add(entry, body));
    const { exportedAt, files } = archive.manifest;
    return {
      root,
      entries,
      exportedAt,
      files: Object.keys(files).length,
      envelopes: audit.envelopes,
      keys: [...audit.keys],
    };
  } finally {
    progress("");
  }
}

export function megabytes(bytes: number): string {
  return `${(bytes / 2 ** 20).toFixed(1)} MB`;
}
