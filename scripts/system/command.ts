import { constants } from "node:os";
import { endDescendants } from "./process-tree.ts";

let finishing = false;

/**
 * Runs a command's body and exits with its status. However it ends, no child process outlives it, and a
 * failure is reported as a sentence. Set DEBUG for the stack.
 */
export function command(main: (args: string[]) => Promise<number | undefined> | Promise<void>): void {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(signal, () => finish(128 + constants.signals[signal]));
  }
  // npm cannot pass SIGKILL on; all we see of it is a new parent.
  const parent = process.ppid;
  setInterval(() => process.ppid !== parent && finish(1), 100).unref();
  // Whoever read our output may have been killed along with npm.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

  main(process.argv.slice(2)).then(
    (status) => finish(status ?? 0),
    (error: unknown) => {
      if (!finishing) console.error(process.env.DEBUG ? error : explain(error));
      finish(1);
    },
  );
}

/** An error's message, followed by those of its causes. */
export function explain(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause ? `${error.message}\n  ${explain(error.cause)}` : error.message;
}

/** True once the command is on its way out, when a failed step is no reason to try another. */
export function isFinishing(): boolean {
  return finishing;
}

function finish(status: number): void {
  if (finishing) return;
  finishing = true;
  void endDescendants().then(() => process.exit(status));
}
