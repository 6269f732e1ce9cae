import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, randomBytes, utf8ToBytes } from "@noble/hashes/utils.js";

/** SHA-256 in hex. Hashes made for different purposes, or from differently cut parts, never collide. */
export function hash(purpose: string, ...parts: readonly (string | number)[]): string {
  // In workerd, node:crypto spends longer setting up than this takes over a short text.
  return bytesToHex(sha256(utf8ToBytes(JSON.stringify([`dormouse/${purpose}`, ...parts]))));
}

/** An id that is unique within one account and short enough for a model to copy. */
export function shortId(prefix: string): string {
  return `${prefix}_${bytesToHex(randomBytes(6))}`;
}
