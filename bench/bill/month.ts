// What a month of chat costs in tokens, and how much of what a question needs reaches the prompt for that.
import { randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import { call, importConversations, newUser, type Said, send } from "../api.ts";
import { type Account, readDataSets } from "../data-sets.ts";
import { round, sum } from "../statistics.ts";
import { newWriter } from "../synthetic.ts";
import { report } from "../target.ts";
import { type Runtime, startWorkerd } from "../workerd.ts";
import { quotationTest } from "./evidence.ts";
import { type Call, PRICES, type Provider, startProvider } from "./provider.ts";

const SITTINGS = 9;
const PER_SITTING = 10;
const MESSAGES = SITTINGS * PER_SITTING;
const MESSAGES_A_MONTH = 600;
const MAX_CHARACTERS = { user: 400, assistant: 800 };
const MINUTE_MS = 60_000;
const PAUSE_MS = 12 * 60 * MINUTE_MS;
const HALF_OF_OPENCLAW = 5.9;
const MAX_POINTS_LOST = 3;

interface Session {
  provider: Provider;
  say(message: string, conversation?: string): Promise<void>;
  bringIn(history: readonly Said[]): Promise<void>;
  /** Moves the clock, and waits for the background work that falls due. */
  wait(ms: number): Promise<void>;
}

interface Month {
  calls: Call[];
  /** For each question, the share of its evidence that the prompt quoted. */
  evidence: number[];
}

interface Result {
  months: Month[];
  /** By setting, the percentage of the questions' evidence that their prompts quote. */
  evidence: Record<string, number>;
}

/**
 * The chats are those of a folder's data sets that have an assistant's answers, or else made-up ones. `before` is the
 * folder of another build of the Worker, to hold this one's evidence against.
 */
export async function measureBill(folder: string | undefined, before?: string): Promise<void> {
  const sets = folder ? readDataSets(folder) : [];
  const earlier = before ? await measure(sets, { modules: before }) : undefined;
  if (earlier) printBill(`The build in ${before}`, earlier.months);
  const { months, evidence } = await measure(sets, {});
  report("A month's model bill", printBill("This build", months), { atMost: HALF_OF_OPENCLAW }, "dollars");
  if (!folder)
    console.log(
      "The chat is made up. Name the folder of the data sets for real ones, and for their evidence.",
    );
  for (const [setting, percent] of Object.entries(evidence)) {
    const title = `Evidence in the prompt, ${setting}`;
    const was = earlier?.evidence[setting];
    if (was === undefined) console.log(`${title}: ${round(percent, 1)}%`);
    else
      report(title, percent, { atLeast: round(was - MAX_POINTS_LOST, 1) }, `percent, from ${round(was, 1)}`);
  }
}

async function measure(sets: ReturnType<typeof readDataSets>, runtime: Runtime): Promise<Result> {
  const real = sets.flatMap(({ accounts }) => accounts).filter(hasEnoughAnswers);
  const months: Month[] = [];
  for (const account of real.length > 0 ? real : [madeUpAccount()])
    months.push(await inSession(runtime, (session) => chatForAMonth(session, account)));

  const shares = new Map([["after the month, in its chat", months.flatMap(({ evidence }) => evidence)]]);
  for (const { name, accounts } of sets) {
    const found: number[] = [];
    shares.set(`${name} imported, in a new chat`, found);
    for (const account of accounts)
      found.push(...(await inSession(runtime, (s) => askInNewChats(s, account))));
  }
  const percents = [...shares]
    .filter(([, found]) => found.length > 0)
    .map(([name, found]) => [name, (100 * sum(found)) / found.length]);
  return { months, evidence: Object.fromEntries(percents) };
}

/** Returns the mean bill for a month. */
function printBill(title: string, months: readonly Month[]): number {
  const calls = months.flatMap((month) => month.calls);
  const rows = [...Object.entries(Object.groupBy(calls, ({ kind }) => kind)), ["all", calls] as const];
  const bills = months.map((month) => (cost(month.calls) * MESSAGES_A_MONTH) / MESSAGES);
  console.log(`${title}, for each message. Its first request has ${calls[0]?.fresh} tokens.`);
  console.table(
    Object.fromEntries(rows.map(([kind, some]) => [kind, perMessage(some, months.length * MESSAGES)])),
  );
  console.log(`A month of each chat, in dollars: ${bills.map((bill) => round(bill)).join(" ")}`);
  return sum(bills) / bills.length;
}

async function chatForAMonth({ provider, say, wait }: Session, account: Account): Promise<Month> {
  const exchanges = exchangesIn(account).slice(0, MESSAGES);
  for (const [position, [message, answer]] of exchanges.entries()) {
    provider.answer = answer.text;
    await say(message.text);
    const endsSitting = (position + 1) % PER_SITTING === 0;
    await wait(endsSitting ? PAUSE_MS : MINUTE_MS);
    if (endsSitting) provider.emptyCache();
  }
  const calls = [...provider.calls];

  const said = exchanges.flat();
  const share = quotationTest(said);
  const evidence: number[] = [];
  provider.answer = "I will look into that.";
  for (const question of account.questions) {
    const ids = question.evidence.filter((id) => said.some((turn) => turn.id === id));
    if (ids.length === 0) continue;
    await say(question.question);
    evidence.push(share(provider.prompt, ids));
  }
  return { calls, evidence };
}

async function askInNewChats({ provider, say, bringIn }: Session, account: Account): Promise<number[]> {
  await bringIn(account.turns);
  const share = quotationTest(account.turns);
  const shares: number[] = [];
  provider.answer = "I will look into that.";
  for (const { question, evidence } of account.questions) {
    await say(question, randomUUID());
    shares.push(share(provider.prompt, evidence));
  }
  return shares;
}

async function inSession<Result>(
  runtime: Runtime,
  use: (session: Session) => Promise<Result>,
): Promise<Result> {
  const provider = await startProvider();
  const settings = {
    AUTH_SECRET: randomUUID(),
    MODEL_BASE_URL: provider.url,
    MODEL_MAIN: "priced",
    PLAN_DAILY_TOKENS: "1000000000",
    LOG_LEVEL: "error",
  };
  const { dormouse, stop } = await startWorkerd(settings, ["clock-worker.js"], runtime);
  const { token } = await newUser(settings);
  try {
    return await use({
      provider,
      async say(message, conversation) {
        const events = await text(
          await send(`${dormouse}/api/chat/stream`, token, { message, conversation }),
        );
        if (!events.includes('"status":"completed"')) throw new Error(`A turn did not complete: ${events}`);
      },
      bringIn: (history) => importConversations(dormouse, token, history),
      wait: (ms) => call(`${dormouse}/clock?ms=${ms}`, token, {}),
    });
  } finally {
    await stop();
  }
}

function exchangesIn({ turns }: Account): [message: Said, answer: Said][] {
  const cut = (turn: Said, length: number): Said => ({
    ...turn,
    text: turn.text.slice(0, length).toWellFormed(),
  });
  return turns.flatMap((turn, position): [Said, Said][] => {
    const next = turns[position + 1];
    return turn.role === "user" && next?.role === "assistant"
      ? [[cut(turn, MAX_CHARACTERS.user), cut(next, MAX_CHARACTERS.assistant)]]
      : [];
  });
}

function hasEnoughAnswers(account: Account): boolean {
  return exchangesIn(account).length >= MESSAGES;
}

/** Every answer is of the greatest length, and the messages are of all lengths from a quarter of theirs. */
function madeUpAccount(): Account {
  const writer = newWriter();
  const turns = writer.history(2 * MESSAGES).map((turn, n) => ({
    ...turn,
    text: writer.words(turn.role === "user" ? 16 + ((n * 7) % 50) : 200),
  }));
  return { turns, questions: [] };
}

function cost(calls: readonly Call[]): number {
  return sum(calls.map((c) => c.fresh * PRICES.fresh + c.cached * PRICES.cached + c.output * PRICES.output));
}

function perMessage(calls: readonly Call[], messages: number): Record<string, number> {
  const mean = (field: "fresh" | "cached" | "output"): number =>
    Math.round(sum(calls.map((each) => each[field])) / messages);
  return {
    calls: round(calls.length / messages),
    "fresh tokens": mean("fresh"),
    "cached tokens": mean("cached"),
    "output tokens": mean("output"),
    "dollars a month": round((cost(calls) * MESSAGES_A_MONTH) / messages),
  };
}
