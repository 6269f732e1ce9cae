import { buildEntries } from "../../agent/context/window.ts";
import { collectEntryTexts } from "../../agent/transcript.ts";
import type { Eraser } from "../interfaces/eraser.ts";
import type { LiveTurn } from "../runs/live-turn.ts";
import { openRuns } from "../runs/runs.ts";
import { endTurn, interruptTurn } from "../turn/end-turn.ts";

const CUT_SHORT = { status: "stopped", reason: "Stopped, because its message was forgotten." } as const;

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
        yield {
          item: { kind: "message", id: waiting.id, text: waiting.text },
          erase: stop,
        };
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
