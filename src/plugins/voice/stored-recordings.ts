// A recording that came over HTTP has no channel to be fetched from, so it is kept until it has been transcribed.
import { Buffer } from "node:buffer";
import type { Database } from "../../platform/index.ts";

/** A stored value can have at most 2 MB. */
const PART_BYTES = 2 ** 20;

export function keepRecording({ $client: { kv } }: Database, run: string, bytes: Uint8Array): void {
  for (let part = 0; part * PART_BYTES < bytes.length; part++) {
    const piece = bytes.subarray(part * PART_BYTES, (part + 1) * PART_BYTES);
    kv.put(recordingKey(run, part), Uint8Array.from(piece));
  }
}

export function keptRecording({ $client: { kv } }: Database, run: string): Uint8Array {
  const parts = kv.list<Uint8Array>({ prefix: recordingKey(run) });
  return Buffer.concat([...parts].map(([, bytes]) => bytes));
}

export function dropRecording({ $client: { kv } }: Database, run: string): void {
  let part = 0;
  while (kv.delete(recordingKey(run, part))) part += 1;
}

/** Keys are listed in the order of their text. */
function recordingKey(run: string, part?: number): string {
  return `voice/${run}/${part?.toString().padStart(2, "0") ?? ""}`;
}
