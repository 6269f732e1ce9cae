/** Keeps the best of a stream of scored ids, in memory that does not grow with the stream. */
export class TopK {
  readonly #size: number;
  #kept: { id: number; score: number }[] = [];
  #bar = -Infinity;

  constructor(size: number) {
    this.#size = size;
  }

  offer(id: number, score: number): void {
    if (score > this.#bar && this.#kept.push({ id, score }) >= this.#size * 2) this.#trim();
  }

  ids(): number[] {
    this.#trim();
    return this.#kept.map(({ id }) => id);
  }

  #trim(): void {
    this.#kept = this.#kept.sort((a, b) => b.score - a.score).slice(0, this.#size);
    this.#bar = this.#kept[this.#size - 1]?.score ?? -Infinity;
  }
}
