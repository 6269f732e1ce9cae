import { setTimeout as sleep } from "node:timers/promises";
import { toFailure } from "./failure.ts";
import { printFailure } from "./output.ts";

/**
 * Repeats a step until the user interrupts, which lets it finish. A failure is shown once and waited out, unless no
 * waiting can mend it.
 */
export async function watch(seconds: number, step: () => Promise<void>): Promise<void> {
  const ended = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => ended.abort());
  let shown: string | undefined;
  while (!ended.signal.aborted) {
    try {
      await step();
      shown = undefined;
    } catch (error) {
      const { kind, message } = toFailure(error);
      if (kind === "denied" || kind === "usage") throw error;
      if (message !== shown) printFailure(error);
      shown = message;
    }
    const wait = shown === undefined ? seconds : Math.max(seconds, 2);
    await sleep(wait * 1000, undefined, { signal: ended.signal }).catch(() => {});
  }
}
