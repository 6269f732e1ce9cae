import type { ChildProcess } from "node:child_process";
import { constants } from "node:os";
import { basename } from "node:path";
import { execa, type Options } from "execa";
import { root } from "./paths.ts";
import { endProcesses, processTree } from "./process-tree.ts";

export interface Child {
  process: ChildProcess;
  /** The exit status, as a shell reports it. */
  exited: Promise<number>;
  /** Ends the process and its descendants. */
  stop(): Promise<void>;
}

const inCheckout = execa({ cwd: root, stdio: "inherit", buffer: false, reject: false });

/**
 * Starts a program in our own process group, so that a SIGKILL to npm's group ends it too. That rules out execa's
 * `killDescendants`, which gives each program a new group.
 */
export function launch(program: string, args: string[], options: Options = {}): Child {
  const subprocess = inCheckout(program, args, options);
  const child = subprocess.nodeChildProcess;
  return {
    process: child,
    exited: subprocess.then(({ exitCode, signal, originalMessage }) => {
      if (signal) return 128 + constants.signals[signal];
      if (exitCode === undefined) console.error(originalMessage);
      return exitCode ?? 127;
    }),
    async stop() {
      const isRunning = child.exitCode === null && child.signalCode === null;
      if (isRunning && child.pid) await endProcesses(processTree(child.pid));
    },
  };
}

/** Runs a program to its end, and throws unless it succeeds. */
export async function run(program: string, args: string[], options?: Options): Promise<void> {
  const status = await launch(program, args, options).exited;
  if (status !== 0) throw new Error(`${basename(program)} failed with status ${status}.`);
}
