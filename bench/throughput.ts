import {
  type Comparison,
  compare,
  computeRatio,
  printSummaries,
  type Rounds,
  summarise,
} from "./comparison.ts";
import { buildPast, type Chat, DORMOUSE, THINK, withContenders } from "./contenders.ts";
import { newWriter } from "./synthetic.ts";
import { report } from "./target.ts";

const USERS = 100;
const ROUNDS = 3;
const WARM_UP = 2;
const TURNS = 4;
/** With the turns of all the rounds, this makes 100. */
const MESSAGES = 100 - 2 * (WARM_UP + ROUNDS * TURNS);
const WITH_BACKGROUND = `${DORMOUSE}, with its write-back`;
const TARGET = { atLeast: 1.5 };

/** Turns a second while every user sends their next message as soon as the last is answered. */
export function measureThroughput(): Promise<Comparison> {
  return withContenders({ keepAwake: true }, async (contenders, { model, settled }) => {
    const [writer, past] = [newWriter(), buildPast(MESSAGES, 10)];
    const crowds: { name: string; chats: Chat[] }[] = [];
    for (const { name, chat } of contenders)
      crowds.push({ name, chats: await Promise.all(Array.from({ length: USERS }, () => chat(past))) });
    const talk = async ({ say }: Chat, turns: number): Promise<number[]> => {
      const times: number[] = [];
      while (times.length < turns) times.push(await say(writer.message()));
      return times;
    };

    for (const { chats } of crowds) await Promise.all(chats.map((chat) => talk(chat, WARM_UP)));
    await settled();

    const [rates, waits]: [Rounds, Rounds] = [[], []];
    while (rates.length < ROUNDS) {
      const [rate, wait]: [Rounds[number], Rounds[number]] = [{}, {}];
      for (const { name, chats } of crowds) {
        const start = performance.now();
        wait[name] = (await Promise.all(chats.map((chat) => talk(chat, TURNS)))).flat();
        const end = performance.now();
        rate[name] = [perSecond(end - start)];
        if (name !== DORMOUSE) continue;
        await settled();
        // Write-back waits five seconds before it starts, and the idle part of that is left out.
        const later = model.mined.filter((at) => at > end);
        rate[WITH_BACKGROUND] = [perSecond(end - start + (later.at(-1) ?? 0) - (later[0] ?? 0))];
      }
      rates.push(rate);
      waits.push(wait);
    }

    console.log(`First token with ${USERS} users at once, in ms`);
    printSummaries(summarise(waits));
    const comparison = compare(
      { title: `${USERS} users at once`, unit: "turns a second", target: TARGET },
      rates,
    );
    const { ratio, text } = computeRatio(rates, WITH_BACKGROUND, THINK);
    report("The same with write-back, which Think has not", ratio, TARGET, `times Think (${text})`);
    return comparison;
  });
}

function perSecond(ms: number): number {
  return (USERS * TURNS * 1000) / ms;
}
