import type { ContextWindow } from "../../agent/context/window.ts";
import type { Checkpoints } from "../../agent/loop.ts";
import type { Step } from "../../agent/transcript.ts";
import type { RecalledMemory } from "../../cortex/memory/attest.ts";
import type { Database } from "../../platform/db/database.ts";
import { joinParagraphs } from "../../platform/markdown.ts";
import { addStep, buildProgress, type RunProgress } from "./progress.ts";
import { type Run, startRun } from "./runs.ts";
import { readSteps, saveStep } from "./steps.ts";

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
  readonly recalledMemories = new Map<string, RecalledMemory>();
  /**
   * The addresses that this turn and its sub-agents have fetched. A tool may add its own name, to note that it has run.
   */
  readonly visitedUrls = new Set<string>();
  /** What to tell the user under the answer, even if the call that it is about never returns. */
  readonly notes = new Set<string>();
  window: ContextWindow | undefined;
  /** Whose name goes on the reply. */
  speaker: string | undefined;
  readonly #actor: TurnHost;
  #run: Run;
  #settled: RunProgress;
  #inFlight = "";

  constructor(actor: TurnHost, run: Run) {
    this.#actor = actor;
    this.#run = run;
    this.steps = readSteps(actor.db, run.id);
    this.#settled = buildProgress(run.attempt, this.steps);
  }

  get progress(): RunProgress {
    return { ...this.#settled, text: joinParagraphs(this.#settled.text, this.#inFlight) };
  }

  addText(delta: string): void {
    this.#inFlight += delta;
    announceProgress(this.#actor, this.#run.id);
  }

  /**
   * Called when the current step is retried. The attempt number goes up, which tells readers to reset, as after a
   * crash.
   */
  resetText(): void {
    if (this.#inFlight === "" || this.abort.signal.aborted) return;
    this.#inFlight = "";
    this.#run = startRun(this.#actor.db, this.#run, this.#run.scope);
    this.#settled.attempt = this.#run.attempt;
    announceProgress(this.#actor, this.#run.id);
  }

  /** Drops all that the model has written, so that the turn's reply contains none of it. */
  discardText(): void {
    this.#settled = buildProgress(this.#run.attempt, []);
    this.#inFlight = "";
    this.recalledMemories.clear();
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
    announceProgress(this.#actor, this.#run.id);
  }
}

export function announceProgress(actor: TurnHost, run: string): void {
  actor.progress.dispatchEvent(new Event(run));
}

/** A turn's end is announced as progress too. */
export function nextProgress(actor: TurnHost, run: string): Promise<unknown> {
  return new Promise((resolve) => actor.progress.addEventListener(run, resolve, { once: true }));
}
