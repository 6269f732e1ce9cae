import { hash } from "../../platform/hash.ts";

/** What the journal's root commits to for one entry. */
export interface JournalLeaf {
  seq: number;
  kind: string;
  subject: string;
  at: number;
  commitment: string;
}

/** The hash of the `width` entries that end at `last`. Widths are powers of two. */
export type SpanHash = (last: number, width: number) => string;

export function computeCommitment({ salt, body }: { salt: string; body: string }): string {
  return hash("payload", salt, body);
}

function leafHash({ seq, kind, subject, at, commitment }: JournalLeaf): string {
  return hash("entry", seq, kind, subject, at, commitment);
}

/** The size of the subtree that an entry completes, which is the lowest set bit of its number. */
export function widthAt(seq: number): number {
  return seq & -seq;
}

/** The hash of the `width` entries that end with this one, given the peaks of earlier entries. */
export function hashSpan(leaf: JournalLeaf, width: number, peakAt: (seq: number) => string): string {
  let node = leafHash(leaf);
  for (let half = 1; half < width; half *= 2) node = hash("span", peakAt(leaf.seq - half), node);
  return node;
}

/** The root of a journal of `size` entries. Spans that hold none of `leaves` are asked of `other`, in a fixed order. */
export function rangeRoot(size: number, other: SpanHash, leaves: readonly JournalLeaf[] = []): string {
  const span: SpanHash = (last, width) => {
    const inside = leaves.find(({ seq }) => seq > last - width && seq <= last);
    if (!inside) return other(last, width);
    return width === 1
      ? leafHash(inside)
      : hash("span", span(last - width / 2, width / 2), span(last, width / 2));
  };
  const peaks: string[] = [];
  for (let last = size; last > 0; last -= widthAt(last)) peaks.push(span(last, widthAt(last)));
  return hash("journal", size, ...peaks);
}
