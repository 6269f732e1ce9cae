import { FIRST, timeInAlternation } from "./alternation.ts";
import { computeRatio, printSummaries, type Rounds, summarise } from "./comparison.ts";
import { buildPast, type Chat, withStage } from "./contenders.ts";
import { newWriter } from "./synthetic.ts";
import { report } from "./target.ts";

const SHORT = "10,000 messages";
const LONG = "100,000 messages";
const ROUNDS = 5;
const TURNS = 40;

/** Whole turns of two users, each with all their messages in the conversation that they go on with. */
export function measureLongHistory(): Promise<void> {
  return withStage({}, async ({ user }) => {
    const users: [string, Chat][] = [
      [SHORT, await user(buildPast(10_000))],
      [LONG, await user(buildPast(100_000))],
    ];
    const writer = newWriter();
    const timeRound = (): Promise<Rounds[number]> => timeInAlternation(users, TURNS, writer);
    await timeRound();
    const rounds: Rounds = [];
    while (rounds.length < ROUNDS) rounds.push(await timeRound());

    console.log("A turn by the length of its history, in ms");
    printSummaries(summarise(rounds));
    for (const [title, suffix] of [
      ["A whole turn", ""],
      ["Its first token", FIRST],
    ]) {
      const { ratio, text } = computeRatio(rounds, LONG + suffix, SHORT + suffix);
      report(`${title} over ${LONG}`, ratio, { atMost: 1.5 }, `times that over 10,000 (${text})`);
    }
  });
}
