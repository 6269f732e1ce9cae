// Dormouse, Think and the bare object behind one interface, in one workerd and on one model.
import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { call, importConversations, newUser, type Said, send, type User } from "./api.ts";
import { type PlainModel, type Script, startPlainModel, TOKEN } from "./instant-model.ts";
import { newWriter } from "./synthetic.ts";
import { buildThink, chatWithThink } from "./think.ts";
import { type Runtime, startWorkerd, type Workerd } from "./workerd.ts";

/** What a user has said, and what is remembered of them, before the first turn that is measured. */
export interface Past {
  history: readonly Said[];
  memories: readonly string[];
}

export interface Chat {
  /** Resolves when the turn has ended, with the ms from sending the message to reading the first token. */
  say(text: string): Promise<number>;
  close?(): void;
}

export interface Contender {
  name: string;
  url: string;
  /** A new user. Without a past, nothing reaches the server until they speak. */
  chat(past?: Past): Promise<Chat>;
}

export interface Stage {
  workerd: Workerd;
  model: PlainModel;
  /** A new user of Dormouse, who sends a message and follows its run in one request or two. */
  user(past?: Past, requests?: 1 | 2): Promise<User & Chat>;
  /** Resolves once Dormouse has done the background work of every turn so far. */
  settled(): Promise<void>;
}

export const DORMOUSE = "Dormouse";
export const THINK = "Think";
export const BARE = "Bare object";

/** A benchmark spends in a minute what the plans allow in a day. */
const NO_CAP = "1000000000000";

/** Runs a measurement against Dormouse with its defaults, on a model that takes no time. */
export async function withStage<Result>(
  { extras, script, ...runtime }: Runtime & { extras?: string[]; script?: Script },
  measure: (stage: Stage) => Promise<Result>,
): Promise<Result> {
  const model = await startPlainModel(script);
  const settings = {
    AUTH_SECRET: randomUUID(),
    MODEL_BASE_URL: model.url,
    MODEL_MAIN: "instant",
    PLAN_DAILY_TOKENS: NO_CAP,
    // Its work is the same after the default of five minutes.
    WRITE_BACK_SECONDS: "5",
  };
  const workerd = await startWorkerd(settings, extras, runtime);
  let turns = 0;
  const user: Stage["user"] = async (past, requests = 1) => {
    const { name, token } = await newUser(settings);
    await importConversations(workerd.dormouse, token, past?.history ?? []);
    for (const statement of past?.memories ?? [])
      await call(`${workerd.dormouse}/api/memories`, token, { type: "fact", statement });
    const say = (message: string): Promise<number> => {
      turns++;
      return timeToToken(async () => {
        if (requests === 1) return send(`${workerd.dormouse}/api/chat/stream`, token, { message });
        const { run } = await call<{ run: string }>(`${workerd.dormouse}/api/chat`, token, { message });
        return send(`${workerd.dormouse}/api/events?run=${run}`, token);
      });
    };
    return { name, token, say };
  };
  try {
    return await measure({ workerd, model, user, settled: () => model.untilMined(turns) });
  } finally {
    await workerd.stop();
  }
}

export async function withContenders<Result>(
  { requests, ...runtime }: Runtime & { requests?: 1 | 2 },
  measure: (contenders: Contender[], stage: Stage) => Promise<Result>,
): Promise<Result> {
  return withStage({ ...runtime, extras: ["waking-worker.js"], think: await buildThink() }, (stage) => {
    const { dormouse, think, bare } = stage.workerd;
    const chatWithBare = async (): Promise<Chat> => {
      const url = `${bare}/${randomUUID()}`;
      return { say: (message) => timeToToken(() => send(url, "", { message })) };
    };
    return measure(
      [
        { name: DORMOUSE, url: dormouse, chat: (past) => stage.user(past, requests) },
        { name: THINK, url: think, chat: (past) => chatWithThink(think, past) },
        { name: BARE, url: bare, chat: chatWithBare },
      ],
      stage,
    );
  });
}

/** One conversation of so many messages, and some memories. It is the same in every call. */
export function buildPast(messages: number, memories = 100): Past {
  const writer = newWriter();
  return {
    history: writer.history(messages).map((said) => ({ ...said, conversation: "main" })),
    memories: Array.from({ length: memories }, () => writer.words(6)),
  };
}

async function timeToToken(ask: () => Promise<IncomingMessage>): Promise<number> {
  const start = performance.now();
  let elapsed: number | undefined;
  let answer = "";
  for await (const bytes of await ask()) {
    answer += bytes;
    if (answer.includes(TOKEN)) elapsed ??= performance.now() - start;
  }
  if (elapsed === undefined) throw new Error(`An answer did not hold the model's token: ${answer}`);
  return elapsed;
}
