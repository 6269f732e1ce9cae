import { firstKept } from "../../cortex/tokens.ts";
import { ModelError } from "../model.ts";
import type { Step, Summary, TranscriptEntry } from "../transcript.ts";
import { sizeOfEntries } from "./size.ts";
import { type Summariser, summarise, summariseWithoutModel } from "./summarise.ts";
import { type ContextWindow, liveSteps } from "./window.ts";

/** Above this share of the window, the cheap model is asked to compact. If it cannot, the turn goes on as it is. */
const SOFT = 0.8;
/** Above this share, compaction always happens, without a model if need be. */
const HARD = 0.92;
/** The latest entries stay word for word, up to this share of the window. */
const TAIL_SHARE = 0.2;
/** Of what does not fit, only this many windows' worth is read. Anything older is left to recall. */
const MAX_WINDOWS = 4;

/** The turns in which the cheap model has failed. Asking again would put its time-outs before every step. */
const summariserFailed = new WeakSet<object>();

export interface Compactor extends Omit<Summariser, "tokens"> {
  window: ContextWindow;
  steps: readonly Step[];
  append(summary: Summary): void;
  /** Keeps the conversation's summary for later turns. */
  save(summary: NonNullable<ContextWindow["summary"]>, through: number): void;
}

type Folder = Omit<Summariser, "tokens"> & { window: Pick<ContextWindow, "tokens" | "summary" | "earlier"> };

/** Makes room when the window is nearly full: first from the conversation, then from the turn's own steps. */
export async function compactIfFull(compactor: Compactor, size: () => number): Promise<void> {
  const { tokens } = compactor.window;
  const tail = tokens * TAIL_SHARE;
  for (const [fold, keep] of [
    [foldOlderSittings, tail],
    [foldConversation, tail],
    [foldSteps, tail],
    [foldConversation, 0],
    [foldSteps, 0],
  ] as const) {
    const share = size() / tokens;
    if (share < (keep > 0 ? SOFT : HARD)) return;
    await fold(compactor, keep, share >= HARD);
  }
}

/** Summarises only the exchanges before `keptFrom`. */
function foldOlderSittings(compactor: Compactor, _keep: number, forced: boolean): Promise<void> {
  const { earlier, keptFrom = 0 } = compactor.window;
  const kept = earlier.filter(({ seq }) => seq >= keptFrom).flatMap(({ entries }) => entries);
  return foldConversation(compactor, sizeOfEntries(kept), forced);
}

/** Replaces all the turn's steps with a summary, for a fresh agent to start from. */
export function compactForRestart(compactor: Compactor): Promise<void> {
  return foldSteps(compactor, 0, true, { restart: true });
}

/** Summarises all but the latest `keep` tokens of the conversation. Unless `forced`, only if the model answers. */
export async function foldConversation(
  compactor: Folder & Pick<Compactor, "save">,
  keep: number,
  forced: boolean,
): Promise<void> {
  const { window } = compactor;
  const groups = window.earlier.map(({ entries }) => entries);
  const cut = firstKept(groups, keep, sizeOfEntries);
  const through = window.earlier[cut - 1]?.seq;
  if (through === undefined) return;
  const folded = groups.slice(0, cut);
  const read = folded.slice(Math.min(cut - 1, firstKept(folded, window.tokens * MAX_WINDOWS, sizeOfEntries)));
  const summary = await writeSummary(compactor, window.summary, read.flat(), forced);
  if (!summary) return;
  compactor.save(summary, through);
  window.summary = summary;
  window.earlier = window.earlier.slice(cut);
}

/** Cuts only in front of a reply, so that no call is parted from its result. */
async function foldSteps(
  compactor: Compactor,
  keep: number,
  forced: boolean,
  more: Partial<Summary> = {},
): Promise<void> {
  const { steps } = compactor;
  const live = liveSteps(steps);
  const starts = [...steps.keys()]
    .slice(live.from)
    .filter((position) => steps[position]?.role === "assistant");
  const groups = starts.map((start, n) =>
    steps.slice(start, starts[n + 1]).filter((step) => step.role !== "summary"),
  );
  // The model has not seen the last results yet, so they go only if nothing else makes room.
  const cut = Math.min(firstKept(groups, keep, sizeOfEntries), keep > 0 ? groups.length - 1 : groups.length);
  if (cut <= 0 && !more.restart) return;
  const summary = await writeSummary(compactor, live.summary, groups.slice(0, cut).flat(), forced);
  if (summary) compactor.append({ role: "summary", ...summary, from: starts[cut] ?? steps.length, ...more });
}

async function writeSummary(
  { model, signal, window }: Folder,
  earlier: ContextWindow["summary"],
  entries: TranscriptEntry[],
  forced: boolean,
): Promise<ContextWindow["summary"]> {
  const { tokens } = window;
  const written = summariserFailed.has(window)
    ? undefined
    : await summarise({ model, signal, tokens }, earlier?.text ?? "", entries).catch((error: unknown) => {
        if (!(error instanceof ModelError)) throw error;
        summariserFailed.add(window);
        return undefined;
      });
  const text = written ?? (forced ? summariseWithoutModel(tokens, earlier?.text ?? "", entries) : undefined);
  signal.throwIfAborted();
  return text === undefined
    ? undefined
    : { text, untrusted: earlier?.untrusted || entries.some(({ untrusted }) => untrusted) };
}
