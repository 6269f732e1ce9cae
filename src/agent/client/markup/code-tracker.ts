/** Longer runs of backticks count as this long, which keeps the work for each character constant. */
const MAX_RUN = 20;

/** Follows Markdown as it streams, to tell whether the next character stands in code. */
export class CodeTracker {
  /** The backticks or tildes that opened the present block. */
  #fence = "";
  /** How many backticks opened the present span. */
  #span = 0;
  /** Backticks or tildes that may have more to follow. */
  #run = "";
  #runBeginsLine = false;
  /** The width of the present line while it holds only white space. */
  #indent: number | undefined = 0;
  #inIndentedBlock = false;
  #followsBlankLine = false;

  get atLineStart(): boolean {
    return this.#indent !== undefined;
  }

  isCode(next: string): boolean {
    this.#endRun(next);
    return this.#fence !== "" || this.#span > 0 || this.#isIndented;
  }

  add(text: string): void {
    for (const character of text) {
      this.#endRun(character);
      if (character === "\n") this.#endLine();
      else if (character.trim() === "") {
        if (this.#indent !== undefined) this.#indent += character === "\t" ? 4 : 1;
      } else {
        if (character === "`" || character === "~") {
          if (!this.#run) this.#runBeginsLine = this.atLineStart;
          if (this.#run.length < MAX_RUN) this.#run += character;
        }
        this.#inIndentedBlock = this.#isIndented;
        this.#indent = undefined;
      }
    }
  }

  get #isIndented(): boolean {
    if (this.#indent === undefined) return this.#inIndentedBlock;
    return this.#indent >= 4 && (this.#followsBlankLine || this.#inIndentedBlock);
  }

  #endLine(): void {
    this.#followsBlankLine = this.atLineStart;
    this.#indent = 0;
    this.#span = 0;
  }

  #endRun(next: string): void {
    const run = this.#run;
    if (!run || run.startsWith(next)) return;
    this.#run = "";
    if (this.#fence) {
      if (run.startsWith(this.#fence) && (this.#runBeginsLine || next === "\n")) this.#fence = "";
    } else if (run.length >= 3 && this.#span === 0) this.#fence = run;
    else if (run.startsWith("`") && this.#span === 0) this.#span = run.length;
    else if (run.startsWith("`") && this.#span === run.length) this.#span = 0;
  }
}
