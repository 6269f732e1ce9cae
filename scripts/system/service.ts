import type { ChildProcess } from "node:child_process";
import { type Child, launch } from "./children.ts";
import { waitUntil } from "./wait.ts";

interface ServiceOptions {
  name: string;
  program: string;
  args: string[];
  env?: NodeJS.ProcessEnv;
  /** Answers 200 once the service is ready. */
  healthUrl: string;
}

export interface Service extends Child {
  /** The end of what it printed, to explain a failure. */
  lastOutput(): string;
}

const START_MS = 180_000;

/**
 * Runs its arguments, and ends that program once standard input closes, which it does however our process ends.
 * An exit handler is not enough: vitest ends its workers with a signal, and runs no afterAll in a file that `-t` skips.
 */
const END_WITH_PARENT = 'exec 3<&0; { read -r _ <&3; kill $$; } >/dev/null 2>&1 & exec "$@" </dev/null 3<&-';

/** Starts a background server, quietly, and waits until it answers. It cannot outlive this process. */
export async function startService({
  name,
  program,
  args,
  env,
  healthUrl,
}: ServiceOptions): Promise<Service> {
  const child = launch("sh", ["-c", END_WITH_PARENT, "sh", program, ...args], { env, stdio: "pipe" });
  const lastOutput = keepTail(child.process);
  let closed = false;
  child.process.on("close", () => {
    closed = true;
  });
  const settled = await waitUntil(async () => closed || (await isHealthy(healthUrl)), START_MS);
  if (settled && !closed) return { ...child, lastOutput };
  await child.stop();
  throw new Error(`${name} did not start. Its last output:\n${lastOutput()}`);
}

function keepTail({ stdout, stderr }: ChildProcess): () => string {
  let tail = "";
  for (const stream of [stdout, stderr]) {
    stream?.setEncoding("utf8").on("data", (text: string) => {
      tail = (tail + text).slice(-4000);
    });
  }
  return () => tail.trimEnd().split("\n").slice(-10).join("\n");
}

function isHealthy(url: string): Promise<boolean> {
  return fetch(url, { signal: AbortSignal.timeout(2000) }).then(
    (response) => response.arrayBuffer().then(() => response.ok),
    () => false,
  );
}
