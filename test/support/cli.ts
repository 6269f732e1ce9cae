import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { execa } from "execa";

const MAIN = resolve("cli/main.ts");

/** The real command line in a home of its own, which goes when the test ends. */
export function commandLine({ onTestFinished }, env) {
  const home = mkdtempSync(join(tmpdir(), "dormouse-cli-"));
  const children = [];
  onTestFinished(() => {
    for (const child of children) child.kill("SIGKILL");
    rmSync(home, { recursive: true, force: true });
  });

  const launch = (program, args, more) => {
    const subprocess = execa(program, args, {
      cwd: home,
      env: { PATH: process.env.PATH, HOME: home, ...env, ...more },
      extendEnv: false,
      buffer: false,
      reject: false,
    });
    const child = subprocess.nodeChildProcess;
    children.push(child);
    const running = { child, stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (running[name] += text));
    running.ended = subprocess.then(({ exitCode }) => ({
      code: exitCode,
      stdout: running.stdout,
      stderr: running.stderr,
    }));
    return running;
  };
  const start = (args, more) => launch(process.execPath, [MAIN, ...args], more);

  return {
    home,
    start,
    run(args, { input = "", ...more } = {}) {
      const { child, ended } = start(args, more);
      child.stdin.end(input);
      return ended;
    },
    /** Runs a line of shell, in which `dormouse` is the command. */
    shell: (line) =>
      launch("sh", ["-c", `dormouse() { "$0" "${MAIN}" "$@"; }; ${line}`, process.execPath]).ended,
    /** Starts it at a terminal, where all output arrives as stdout. Synapse needs Python anyway. */
    atTerminal: (args) =>
      launch("python3", [
        "-c",
        "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))",
        process.execPath,
        MAIN,
        ...args,
      ]),
  };
}
