export class TimedOut extends Error {}

/** Like AbortSignal.timeout, whose timer cannot be cleared and would keep an idle object awake. */
export async function withDeadline<Result>(
  ms: number,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), ms);
  try {
    return await work(deadline.signal);
  } catch (error) {
    throw deadline.signal.aborted ? new TimedOut(`No answer within ${ms / 1000} seconds.`) : error;
  } finally {
    clearTimeout(timer);
  }
}

/** Stops waiting when the signal fires, whether or not the work heeds it. */
export function unlessAborted<Result>(signal: AbortSignal, work: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
