// The time from sending a message to reading the first token of its answer.
import { setTimeout } from "node:timers/promises";
import { call } from "./api.ts";
import { type Comparison, compare, type Rounds } from "./comparison.ts";
import { buildPast, type Chat, type Contender, type Past, type Stage, withContenders } from "./contenders.ts";
import { EVICTION_MS } from "./meter.ts";
import { newWriter } from "./synthetic.ts";

/** One user's chat with each contender. */
type Seats = { name: string; chat: Chat }[];

const ROUNDS = 5;
/** Turns before any is timed, by which V8 has compiled what they run. */
const WARM_UP = { users: 10, turns: 20 };
/** Dormouse shows the model the last 100 messages and Think all, so no conversation is let grow past 100. */
const WARM = { users: 5, messages: 60, untimed: 3, turns: 17 };
const NEW_USERS = 30;
const RETURNING = { users: 12, messages: 80 };
/** From write-back until the last alarm that follows a turn has rung. */
const REST_MS = 5500;
const AWAKE = { keepAwake: true };

const writer = newWriter();

export function measureWarm(requests: 1 | 2 = 1): Promise<Comparison> {
  const title = requests === 1 ? "First token, warm" : "First token, warm, in two requests";
  return firstToken(title, 0.5, { ...AWAKE, requests }, async (contenders, { settled, model }) => {
    const rounds: Rounds = [];
    while (rounds.length < ROUNDS) {
      const users = await seat(contenders, WARM.users, buildPast(WARM.messages));
      await timeTurns(users, WARM.untimed);
      rounds.push(await timeTurns(users, WARM.turns));
      if (rounds.length === ROUNDS) {
        const prompts: Record<string, object> = {};
        for (const { name, chat } of (await seat(contenders, 1, buildPast(98))).flat()) {
          await chat.say(writer.message());
          prompts[name] = model.lastPrompt();
        }
        console.log("What the model is sent at the end of a conversation");
        console.table(prompts);
      } else await settled();
      leave(users);
    }
    return rounds;
  });
}

export function measureNewUser(): Promise<Comparison> {
  return firstToken("First token, new user", 1, {}, async (contenders, { settled }) => {
    const rounds: Rounds = [];
    while (rounds.length < ROUNDS) {
      await settled();
      const users = await seat(contenders, NEW_USERS);
      rounds.push(await timeTurns(users, 1));
      leave(users);
    }
    return rounds;
  });
}

export function measureEvicted(): Promise<Comparison> {
  return firstToken("First token, evicted", 1, {}, async (contenders, { settled }) => {
    const groups = await returning(contenders, settled);
    await setTimeout(EVICTION_MS);
    const rounds: Rounds = [];
    for (const users of groups) rounds.push(await timeWaking(contenders, users));
    return rounds;
  });
}

/** Turns in quick succession share an alarm, which one at a person's pace has to set. */
export function measureRested(): Promise<Comparison> {
  return firstToken("First token, after a pause", 0.6, AWAKE, async (contenders, { settled }) => {
    const rounds: Rounds = [];
    for (const users of await returning(contenders, settled)) rounds.push(await timeTurns(users, 1));
    return rounds;
  });
}

/** For each round, users who have had a turn and for whom nothing is left to do. */
async function returning(contenders: Contender[], settled: Stage["settled"]): Promise<Seats[][]> {
  const groups: Seats[][] = [];
  while (groups.length < ROUNDS)
    groups.push(await seat(contenders, RETURNING.users, buildPast(RETURNING.messages)));
  await timeTurns(groups.flat(), 1);
  await settled();
  await setTimeout(REST_MS);
  return groups;
}

function firstToken(
  title: string,
  atMost: number,
  runtime: Parameters<typeof withContenders>[0],
  measure: (contenders: Contender[], stage: Stage) => Promise<Rounds>,
): Promise<Comparison> {
  return withContenders(runtime, async (contenders, stage) => {
    const users = await seat(contenders, WARM_UP.users, buildPast(WARM.messages, 1));
    await timeTurns(users, WARM_UP.turns);
    leave(users);
    await stage.settled();
    return compare({ title, unit: "ms", target: { atMost } }, await measure(contenders, stage));
  });
}

async function seat(contenders: Contender[], count: number, past?: Past): Promise<Seats[]> {
  const users: Seats[] = [];
  while (users.length < count)
    users.push(
      await Promise.all(contenders.map(async ({ name, chat }) => ({ name, chat: await chat(past) }))),
    );
  return users;
}

function leave(users: Seats[]): void {
  for (const { chat } of users.flat()) chat.close?.();
}

/** Each message goes to every contender in turn. The order changes, so none always follows the same one. */
async function timeTurns(users: Seats[], turns: number): Promise<Rounds[number]> {
  const times: Rounds[number] = Object.fromEntries(users.flat().map(({ name }) => [name, []]));
  for (let n = 0; n < users.length * turns; n++) {
    const seats = users[n % users.length] as Seats;
    const message = writer.message();
    const [first, ...others] = seats as [Seats[number], ...Seats];
    for (const { name, chat } of [first, ...(n % 2 ? others.toReversed() : others)])
      times[name]?.push(await chat.say(message));
  }
  return times;
}

/** Times one turn of each user, and throws unless each of their objects had to wake for it. */
async function timeWaking(contenders: Contender[], users: Seats[]): Promise<Rounds[number]> {
  const wakes = (): Promise<number[]> =>
    Promise.all(contenders.map(({ url }) => call<number>(`${url}/wakes`, "")));
  const before = await wakes();
  const times = await timeTurns(users, 1);
  for (const [position, after] of (await wakes()).entries()) {
    const woken = after - (before[position] as number);
    if (woken !== users.length)
      throw new Error(
        `${contenders[position]?.name} woke ${woken} objects, where ${users.length} should have slept.`,
      );
  }
  return times;
}
