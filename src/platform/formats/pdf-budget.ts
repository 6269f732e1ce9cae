// PDF.js sets no bound on what a document makes it unpack or build. The build has it report here: scripts/worker/pdfjs.ts.
import { AsyncLocalStorage } from "node:async_hooks";

/** Counts the bytes unpacked, plus an estimate for each token and piece of text. */
const PDF_BUDGET_BYTES = { page: 32 * 2 ** 20, document: 512 * 2 ** 20 };

const current = new AsyncLocalStorage<PdfBudget>();

/** What reading one PDF has cost. */
export class PdfBudget {
  #step = 0;
  #all = 0;

  get spent(): number {
    return this.#all;
  }

  spend(bytes: number): void {
    this.#step += bytes;
    this.#all += bytes;
    this.#check();
  }

  /** Opens the document, or reads a page. PDF.js goes on past most errors, so the cause is thrown again here. */
  step<Result>(work: () => Promise<Result>): Promise<Result> {
    this.#step = 0;
    return current.run(this, work).finally(() => this.#check());
  }

  #check(): void {
    if (this.#step > PDF_BUDGET_BYTES.page || this.#all > PDF_BUDGET_BYTES.document)
      throw new Error("The PDF takes too much memory or time to read. Split it, or print it to a new one.");
  }
}

export function spendOnPdf(bytes: number): void {
  current.getStore()?.spend(bytes);
}
