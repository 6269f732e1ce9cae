import { create } from "zustand";
import type { ImportTally } from "../../src/plugins/history/exports/shape.ts";
import { refresh } from "../api/cache.ts";
import { onSessionEnd } from "../api/session.ts";

interface Importing {
  progress?: { stage: "checking" | "storing"; percent: number };
  tally?: ImportTally;
  fault?: string;
  /** How many imports have ended, and been read into the list of conversations. */
  ended: number;
}

/** Kept outside the component, so that an import goes on when it unmounts. */
export const useImporting = create<Importing>(() => ({ ended: 0 }));

let session = new AbortController();

// Stop importing when the session ends, since the next token could be someone else's.
onSessionEnd(() => {
  session.abort();
  session = new AbortController();
  useImporting.setState({ ended: 0 }, true);
});

export async function importFiles(files: readonly File[]): Promise<void> {
  const { signal } = session;
  const { ended } = useImporting.getState();
  const show = (state: Partial<Importing>): void => {
    if (!signal.aborted) useImporting.setState({ ended, ...state }, true);
  };
  show({ progress: { stage: "checking", percent: 0 } });
  const outcome = await import("./send-files.ts")
    .then(({ sendFiles }) =>
      sendFiles(files, signal, (stage, share) => {
        const percent = Math.floor(share * 100);
        const shown = useImporting.getState().progress;
        if (stage !== shown?.stage || percent !== shown.percent) show({ progress: { stage, percent } });
      }),
    )
    .then(
      (tally) => ({ tally }),
      (error: Error) => ({ fault: error.message }),
    );
  show(outcome);
  await refresh();
  if (!signal.aborted) useImporting.setState({ ended: ended + 1 });
}
