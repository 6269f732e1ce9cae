// The arithmetic of vectors: a byte for each dimension to score with, and sign bits to shortlist with.

/** Wider vectors are folded to this, so that what a search reads does not grow with the model. */
const SIGN_BITS = 512;

export function dot(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += (a[i] as number) * (b[i] as number);
  return sum;
}

/** A vector of zeros is returned unchanged, and its cosine with anything is 0. */
export function toUnitVector(vector: Float32Array | Int8Array): Float32Array {
  const length = Math.sqrt(dot(vector, vector)) || 1;
  return new Float32Array(vector).map((value) => value / length);
}

/** Keeps the direction, which is all that a cosine needs. */
export function quantizeVector(vector: Float32Array): Int8Array {
  const largest = vector.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
  return new Int8Array(vector.map((value) => Math.round((value * 127) / largest)));
}

export function cosine(unitVector: Float32Array, stored: Uint8Array): number {
  const bytes = new Int8Array(stored.buffer, stored.byteOffset, stored.length);
  let product = 0;
  let squares = 0;
  for (let i = 0; i < bytes.length; i++) {
    const value = bytes[i] as number;
    product += value * (unitVector[i] as number);
    squares += value * value;
  }
  return product / (Math.sqrt(squares) || 1);
}

export function signLength(dimensions: number): number {
  return Math.ceil(Math.min(dimensions, SIGN_BITS) / 8);
}

export function toSigns(vector: Float32Array | Int8Array, centre: readonly number[]): Uint8Array {
  const signs = new Uint8Array(signLength(vector.length));
  for (const [bit, value] of folded(vector, centre).entries()) {
    if (value > 0) signs[bit >> 3] = (signs[bit >> 3] as number) | (1 << (bit & 7));
  }
  return signs;
}

/**
 * Scores sign bits against a query that keeps its magnitudes, which shortlists better than counting the bits that
 * differ. A table holds the sum for each value of each byte, in whole numbers, which V8 need not allocate.
 */
export function signScorer(
  query: Float32Array,
  centre: readonly number[],
): (bytes: Uint8Array, start: number) => number {
  const weights = folded(query, centre).map((weight) => Math.round(weight * 2 ** 16));
  const length = signLength(query.length);
  const table = new Int32Array(length * 256);
  for (let byte = 0; byte < length; byte++) {
    for (let value = 1; value < 256; value++) {
      const top = 31 - Math.clz32(value);
      const rest = table[byte * 256 + (value ^ (1 << top))] as number;
      table[byte * 256 + value] = rest + (weights[byte * 8 + top] as number);
    }
  }
  return (bytes, start) => {
    let sum = 0;
    for (let i = 0; i < length; i++) sum += table[(i << 8) | (bytes[start + i] as number)] as number;
    return sum;
  };
}

/** Some models put all texts in a narrow cone, where most signs are the same until its centre is taken away. */
function folded(vector: Float32Array | Int8Array, centre: readonly number[]): Float32Array {
  const sums = new Float32Array(signLength(vector.length) * 8);
  toUnitVector(vector).forEach((value, i) => {
    sums[i % SIGN_BITS] = (sums[i % SIGN_BITS] as number) + value - (centre[i] as number);
  });
  return sums;
}
