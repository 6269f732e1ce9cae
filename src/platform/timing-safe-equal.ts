import { Buffer } from "node:buffer";
import { timingSafeEqual } from "node:crypto";

/** Compares in constant time, so that timing does not reveal where the two differ. */
export function isSameSecret(given: string, expected: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(expected)];
  return a.length === b.length && timingSafeEqual(a, b);
}
