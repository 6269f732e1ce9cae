import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished } from "vitest";
import { root } from "../../scripts/system/paths.ts";
import { processTree } from "../../scripts/system/process-tree.ts";

export interface Running {
  /** npm's id, and that of the process group that it leads. */
  pid: number;
  output(): string;
  /** npm's exit status, once nothing holds its output open. */
  closed: Promise<number | undefined>;
  /** Waits for a line of output, and gives the pattern's first group. */
  prints(pattern: RegExp): Promise<string>;
  /** npm and its descendants, as they are now. */
  processes(): number[];
}

const COPIED = /^(scripts|src|web|docs|migrations|package.*\.json|tsconfig.*\.json|wrangler\.toml)$/;

/** A copy of the project with no .dev.vars, so that the developer's own settings are neither read nor changed. */
export function newCheckout(): string {
  const directory = temporaryDirectory();
  for (const name of [
    ...readdirSync(root).filter((name) => COPIED.test(name)),
    "dist/web",
    "dist/web.hash",
  ]) {
    if (existsSync(join(root, name))) cpSync(join(root, name), join(directory, name), { recursive: true });
  }
  // A link for each package: through a link to the whole directory, `npm ci` would empty the original.
  mkdirSync(join(directory, "node_modules"));
  for (const name of readdirSync(join(root, "node_modules"))) {
    symlinkSync(join(root, "node_modules", name), join(directory, "node_modules", name));
  }
  return directory;
}

export function temporaryDirectory(): string {
  const directory = mkdtempSync(join(tmpdir(), "dormouse-"));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true, maxRetries: 3 }));
  return directory;
}

/** Runs an npm script as a terminal does, in a process group of its own. */
export function npmRun(
  cwd: string,
  script: string,
  args: string[] = [],
  env: NodeJS.ProcessEnv = {},
): Running {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(MODEL_|LOCAL_(MODEL|EMBEDDING)$)/.test(name),
  );
  const child = execa("npm", ["run", "--no-update-notifier", script, "--", ...args], {
    cwd,
    env: { ...Object.fromEntries(inherited), ...env },
    extendEnv: false,
    killDescendants: true,
    stdin: "ignore",
    buffer: false,
    reject: false,
  });
  const { pid } = child;
  if (pid === undefined) throw new Error("npm did not start.");
  onTestFinished(() => void child.kill("SIGKILL"));

  let output = "";
  let isClosed = false;
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk: Buffer) => {
      output += chunk;
    });
  }
  return {
    pid,
    output: () => output,
    closed: child.then(({ exitCode }) => {
      isClosed = true;
      return exitCode;
    }),
    async prints(pattern) {
      await expect.poll(() => isClosed || pattern.test(output), { timeout: 100_000 }).toBe(true);
      expect(output).toMatch(pattern);
      return pattern.exec(output)?.[1] ?? "";
    },
    processes: () => processTree(pid),
  };
}

/** The command lines of those of these processes that still run. */
export function stillRunning(pids: number[]): string[] {
  const { stdout } = spawnSync("ps", ["-ww", "-o", "stat=", "-o", "args=", "-p", pids.join(",")], {
    encoding: "utf8",
  });
  return stdout.split("\n").filter((line) => /^\s*[^Z\s]/.test(line));
}
