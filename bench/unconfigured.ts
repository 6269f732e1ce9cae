import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { timeInAlternation } from "./alternation.ts";
import { computeRatio, printSummaries, type Rounds, summarise } from "./comparison.ts";
import { buildPast, type Chat, type Stage, withStage } from "./contenders.ts";
import { round } from "./statistics.ts";
import { newWriter } from "./synthetic.ts";
import { compileWithout } from "./variant.ts";

const WHOLE = "As it is";
const WITHOUT = "Without Telegram and voice";
const ROUNDS = 7;
const TURNS = 100;

/** Whole warm turns with no bot or voice provider set, beside a build that has neither plugin. */
export async function measureUnconfigured(): Promise<void> {
  const modules = mkdtempSync(join(tmpdir(), "dormouse-variant-"));
  try {
    await compileWithout(modules, ["telegram", "voice"]);
    const rounds: Rounds = [];
    // Each round starts its own processes, so that what differs between two of them evens out.
    while (rounds.length < ROUNDS)
      rounds.push(
        await withStage({ keepAwake: true }, (whole) =>
          withStage({ keepAwake: true, modules }, (without) =>
            timeRound({ [WHOLE]: whole, [WITHOUT]: without }),
          ),
        ),
      );
    console.log("A warm turn, in ms");
    printSummaries(summarise(rounds));
    const { ratio, text } = computeRatio(rounds, WHOLE, WITHOUT);
    console.log(`With Telegram and voice built in, it takes ${round(ratio)} times as long (${text})`);
  } finally {
    rmSync(modules, { recursive: true, force: true });
  }
}

/** As many turns go untimed first as are then timed. */
async function timeRound(stages: Record<string, Stage>): Promise<Rounds[number]> {
  const writer = newWriter();
  const chats: [string, Chat][] = [];
  for (const [name, { user }] of Object.entries(stages)) chats.push([name, await user(buildPast(60))]);
  await timeInAlternation(chats, TURNS, writer);
  return timeInAlternation(chats, TURNS, writer);
}
