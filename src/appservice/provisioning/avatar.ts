import { hash } from "../../platform/index.ts";

const CELLS = 5;
/** Clients crop an avatar to a circle, which must not cut into the pattern. */
const MARGIN_CELLS = 1.5;
const CELL_PIXELS = 16;
const SIZE = (CELLS + 2 * MARGIN_CELLS) * CELL_PIXELS;
const PAPER = [250, 246, 238];
const INKS = [
  [154, 82, 36],
  [176, 58, 72],
  [128, 70, 160],
  [52, 92, 170],
  [24, 122, 138],
  [46, 125, 72],
  [128, 112, 20],
  [84, 92, 104],
];

/** A PNG of a mirrored pattern that is always the same for one seed. */
export async function drawAvatar(seed: string): Promise<Uint8Array> {
  const digits = [...hash("avatar", seed)].map((digit) => Number.parseInt(digit, 16));
  const cellAt = (pixel: number): number => Math.floor(pixel / CELL_PIXELS - MARGIN_CELLS);
  const data = Uint8Array.from({ length: SIZE * SIZE }, (_, pixel) => {
    const [x, y] = [cellAt(pixel % SIZE), cellAt(Math.floor(pixel / SIZE))];
    if ([x, y].some((cell) => cell < 0 || cell >= CELLS)) return 0;
    return (digits[y * CELLS + Math.min(x, CELLS - 1 - x)] ?? 0) % 2;
  });
  const ink = INKS[(digits.at(-1) ?? 0) % INKS.length] ?? PAPER;
  const { encode } = await import("fast-png");
  return encode({ width: SIZE, height: SIZE, channels: 1, data, palette: [ink, PAPER] });
}
