import type { Checkpoints } from "../../agent/loop.ts";
import type { Step } from "../../agent/transcript.ts";
import type { Window } from "../../agent/context/window.ts";
import type { Offer } from "../../cortex/memory/attest.ts";
import { addStep, type Progress, progressOf } from "./progress.ts";
import { joinParagraphs } from "../../platform/markdown.ts";
import { type Run, startRun } from "./runs.ts";
import { readSteps, saveStep } from "./steps.ts";
import type { Database } from "../../platform/db/database.ts";

/** As much of an Actor as a running turn needs. */
interface TurnHost {
  readonly db: Database;
  readonly progress: EventTarget;
}

/** A running turn. Its steps are stored as they happen; the text of the step in flight is only in memory. */
export class LiveTurn implements Checkpoints {
  readonly steps: Step[];
  readonly abort = new AbortController();
  /** The memories that the model has been shown, by id. */
  readonly offers = new Map<string, Offer>();
  /** Where it and its helpers have gone on the web: each address, and the reader. */
  readonly outings = new Set<string>();
  /** What to tell the user under the answer, even if the call that it is about never returns. */
  readonly notes = new Set<string>();
  window: Window | undefined;
  /** Whose name goes on the reply. */
  speaker: string | undefined;
  readonly #actor: TurnHost;
  #run: Run;
  #settled: Progress;
  #inFlight = "";

  constructor(actor: TurnHost, run: Run) {
    this.#actor = actor;
    this.#run = run;
    this.steps = readSteps(actor.db, run.id);
    this.#settled = progressOf(run.attempt, this.steps);
  }

  get progress(): Progress {
    return { ...this.#settled, text: joinParagraphs(this.#settled.text, this.#inFlight) };
  }

  addText(delta: string): void {
    this.#inFlight += delta;
    announce(this.#actor, this.#run.id);
  }

  /** The step in flight is being tried again. Readers learn that from a new attempt, as after a crash. */
  resetText(): void {
    if (this.#inFlight === "" || this.abort.signal.aborted) return;
    this.#inFlight = "";
    this.#run = startRun(this.#actor.db, this.#run, this.#run.scope);
    this.#settled.attempt = this.#run.attempt;
    announce(this.#actor, this.#run.id);
  }

  /** So that the turn ends with none of what the model has written. */
  discardText(): void {
    this.#settled = progressOf(this.#run.attempt, []);
    this.#inFlight = "";
    this.offers.clear();
    this.notes.clear();
  }

  writeAhead(step: Step): void {
    saveStep(this.#actor.db, this.#run.id, this.steps.length, step);
  }

  append(step: Step): void {
    this.writeAhead(step);
    this.steps.push(step);
    addStep(this.#settled, step);
    this.#inFlight = "";
    announce(this.#actor, this.#run.id);
  }
}

export function announce(actor: TurnHost, run: string): void {
  actor.progress.dispatchEvent(new Event(run));
}

/** A turn's end is announced as progress too. */
export function nextProgress(actor: TurnHost, run: string): Promise<unknown> {
  return new Promise((resolve) => actor.progress.addEventListener(run, resolve, { once: true }));
}
