// A block is a run of entries: an item's key in four bytes, then its sign bits.
import { Buffer } from "node:buffer";

const KEY_BYTES = 4;
const CAPACITY = 1024;

export function encodeSignEntry(key: number, signs: Uint8Array): Buffer {
  const entry = Buffer.alloc(KEY_BYTES + signs.length);
  entry.writeUInt32LE(key);
  entry.set(signs, KEY_BYTES);
  return entry;
}

/** How many more entries a block can take. */
export function countFreeSlots(block: Uint8Array, signLength: number): number {
  return CAPACITY - block.length / (KEY_BYTES + signLength);
}

/** `start` is where the entry's sign bits begin. */
export function forEachSignEntry(
  block: Uint8Array,
  signLength: number,
  visit: (key: number, start: number) => void,
): void {
  const view = new DataView(block.buffer, block.byteOffset, block.length);
  for (let at = 0; at < block.length; at += KEY_BYTES + signLength)
    visit(view.getUint32(at, true), at + KEY_BYTES);
}

export function withoutSignEntry(block: Buffer, signLength: number, unwanted: number): Buffer {
  let rest = block;
  forEachSignEntry(block, signLength, (key, start) => {
    if (key === unwanted)
      rest = Buffer.concat([block.subarray(0, start - KEY_BYTES), block.subarray(start + signLength)]);
  });
  return rest;
}
