import { buildEntries } from "../../agent/context/window.ts";
import { collectEntryTexts, type Step } from "../../agent/transcript.ts";
import { type EraseSet, messageSource } from "../../cortex/erase/erase-set.ts";
import type { TextSource } from "../../cortex/erase/shortlist.ts";
import type { Database } from "../../platform/db/database.ts";
import type { Eraser, Match } from "../interfaces/eraser.ts";
import type { LiveTurn } from "../runs/live-turn.ts";
import { openRuns } from "../runs/runs.ts";
import { readSteps, saveStep } from "../runs/steps.ts";
import { QUOTING, steps } from "../runs/tables.ts";
import { endTurn, interruptTurn } from "../turn/end-turn.ts";

const FORGOTTEN = "[forgotten]";
const QUOTATION = "A tool's result in another chat that quotes it. What was said there stays";
const CUT_SHORT = { status: "stopped", reason: "Stopped, because its message was forgotten." } as const;

const source: TextSource<typeof steps> = {
  table: steps,
  key: [steps.run, steps.position],
  texts: (_db, { step }) => collectEntryTexts(step),
};

/** A step is blanked, not deleted: a turn that is still open must not make its calls again. */
export const stepEraser: Eraser = {
  sources: [source],
  *find({ db }, eraseSet, found) {
    const { touches, replies, conversations, candidateRows } = eraseSet;
    const blank = (run: string, position: number, step: Step): Match => {
      const empty = blanked(step);
      return { erase: () => saveStep(db, run, position, empty) };
    };
    const runs = new Set([...replies, ...found.flatMap(({ run }) => run ?? [])]);
    for (const run of runs) yield* readSteps(db, run).map((step, position) => blank(run, position, step));
    // A turn that went on during the search is still open, or has left a message since.
    const recent = eraseSet.phrases
      ? new Set([
          ...openRuns(db).map(({ id }) => id),
          ...candidateRows(messageSource).flatMap(({ run }) => (run ? [run] : [])),
        ])
      : [];
    const written = [...recent].flatMap((run) =>
      readSteps(db, run).map((step, position) => ({ run, position, step })),
    );
    for (const { run, position, step } of [...candidateRows(source), ...written])
      if (!runs.has(run) && collectEntryTexts(step).some(touches)) yield blank(run, position, step);
    for (const { run, position, step } of quotingSteps(db, eraseSet)) {
      if (runs.has(run)) continue;
      if (conversations.size === 0) yield blank(run, position, step);
      else if (step.role === "tool")
        yield {
          ...blank(run, position, step),
          item: { kind: "quotation", id: `${run}/${position}`, text: QUOTATION },
        };
    }
  },
};

/** The steps that show a memory or a message that goes. */
export function quotingSteps(
  db: Database,
  { quotes, memories, messages }: EraseSet,
): (typeof steps.$inferSelect)[] {
  if (memories.size + messages.size === 0) return [];
  const rows = db.$client.sql.exec<{ run: string; position: number; step: string }>(
    `SELECT run, position, step FROM steps INDEXED BY steps_quoting WHERE ${QUOTING}`,
  );
  return Iterator.from(rows)
    .filter(({ step }) => quotes(step))
    .map((row) => ({ ...row, step: JSON.parse(row.step) as Step }))
    .toArray();
}

function blanked(step: Step): Step {
  if (step.role === "summary") return { ...step, text: FORGOTTEN };
  if (step.role === "tool")
    return { ...step, text: FORGOTTEN, links: undefined, notes: undefined, ask: step.ask && FORGOTTEN };
  return {
    ...step,
    text: "",
    opaque: undefined,
    notes: undefined,
    calls: step.calls.map((call) => ({ ...call, arguments: FORGOTTEN })),
  };
}

/** A turn whose question is forgotten stops. One that has only seen the words starts again without them. */
export const turnEraser: Eraser = {
  *find(actor, { touches, quotes, messages }, found) {
    const orphaned = new Set(found.map(({ run }) => run));
    for (const run of openRuns(actor.db)) {
      const { id, waiting } = run;
      const turn = actor.turns.get(id);
      const stop = (): void => {
        actor.turns.get(id)?.discardText();
        endTurn(actor, { ...run, waiting: waiting && { ...waiting, text: "" } }, CUT_SHORT);
      };
      if (waiting && [waiting.text, ...(waiting.attachments ?? [])].some(touches)) {
        yield { item: { kind: "message", id: waiting.id, text: waiting.text }, erase: stop };
      } else if (orphaned.has(id) || messages.has(run.question ?? 0)) {
        yield { erase: stop };
      } else if (turn && textsSeenBy(turn).some((text) => touches(text) || quotes(text))) {
        yield { erase: () => interruptTurn(actor, id) };
      }
    }
  },
};

function textsSeenBy({ window, steps, progress }: LiveTurn): string[] {
  const entries = window ? [...buildEntries(window, []), ...steps] : steps;
  return [window?.system ?? "", progress.text, ...entries.flatMap(collectEntryTexts)];
}
