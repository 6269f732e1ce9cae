import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { compileModules } from "../scripts/worker/modules.ts";
import { computeRatio, type Rounds, summarise } from "./comparison.ts";
import { round } from "./statistics.ts";
import { compileWithout } from "./variant.ts";
import { startUpTimer } from "./workerd.ts";

const ROUNDS = 7;
const STARTS = 15;
const WHOLE = "As it is";
const TOOLS = ["web", "files", "knowledge", "skills", "code", "mcp", "subagents", "tasks", "Sandbox"];

const BUILDS: Record<string, (outdir: string) => Promise<void>> = {
  [WHOLE]: (outdir) => compileModules(outdir),
  "The same again": (outdir) => compileModules(outdir),
  "Without Telegram and voice": (outdir) => compileWithout(outdir, ["telegram", "voice"]),
  "Without the tools": (outdir) => compileWithout(outdir, TOOLS),
  "As one file": (outdir) => compileModules(outdir, { codeSplitting: false }),
};

type Timers = [name: string, time: () => Promise<number>][];

/** The time until workerd listens, for several builds of the Worker in turn. */
export async function measureStartUp(): Promise<void> {
  const directory = mkdtempSync(join(tmpdir(), "dormouse-start-"));
  try {
    const timers: Timers = [];
    for (const [name, compile] of Object.entries(BUILDS)) {
      const path = join(directory, `${timers.length}`);
      await compile(path);
      timers.push([name, startUpTimer(path)]);
    }
    const rounds: Rounds = [];
    while (rounds.length < ROUNDS) rounds.push(await timeRound(timers));
    const rows = Object.entries(summarise(rounds)).map(([name, { p50, p99 }]) => {
      const { ratio, text } = computeRatio(rounds, name, WHOLE);
      return [name, { p50: round(p50, 0), p99: round(p99, 0), ratio: round(ratio), spread: text }];
    });
    console.log("Start-up, in ms");
    console.table(Object.fromEntries(rows));
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}

/** The order turns, so that no build always follows the same one. */
async function timeRound(timers: Timers): Promise<Rounds[number]> {
  const times: Rounds[number] = Object.fromEntries(timers.map(([name]) => [name, []]));
  for (let start = 0; start < STARTS; start++)
    for (const [name, time] of start % 2 ? timers.toReversed() : timers) times[name]?.push(await time());
  return times;
}
