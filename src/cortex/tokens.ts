import { Buffer } from "node:buffer";

export const BYTES_PER_TOKEN = 3;

/** Overestimates for English, and is about right for scripts that take more bytes. */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

export function clipToTokens(text: string, tokens: number): string {
  if (estimateTokens(text) <= tokens) return text;
  const { read } = new TextEncoder().encodeInto(
    text,
    new Uint8Array(Math.max(0, Math.floor(tokens - 1)) * BYTES_PER_TOKEN),
  );
  return `${text.slice(0, read).trimEnd()}…`;
}

/** The index from which the remaining items fit within `tokens`. */
export function firstKept<Item>(
  items: readonly Item[],
  tokens: number,
  sizeOf: (item: Item) => number,
): number {
  let room = tokens;
  const overflow = items.findLastIndex((item) => {
    room -= sizeOf(item);
    return room < 0;
  });
  return overflow + 1;
}
