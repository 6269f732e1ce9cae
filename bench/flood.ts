// What one account's flood does to another's turns, when both are in the same isolate.
import { text } from "node:stream/consumers";
import { call, newUser, send } from "./api.ts";
import { startInstantModel, TOKEN } from "./instant-model.ts";
import { limitedRuntime, withinLimit } from "./limited-isolate.ts";
import { EXCESSES, sendExcess } from "./past-limits.ts";
import { percentile, round } from "./statistics.ts";
import { newWriter } from "./synthetic.ts";
import { startWorkerd } from "./workerd.ts";

const SECRET = { AUTH_SECRET: "a-secret-that-only-the-benchmarks-use" };
const CONNECTIONS = 20;
const FLOOD_MS = 8000;
const QUIET_TURNS = 50;

type Flood = (url: string, token: string) => Promise<unknown>;

const writer = newWriter();

const posting =
  (path: string, body: () => object): Flood =>
  async (url, token) =>
    text(await send(url + path, token, body()));

async function excess(name: string): Promise<Flood> {
  const [, route = "", , make] = EXCESSES.find(([each]) => each === name) ?? [];
  const body = (await make?.()) ?? "";
  return (url, token) => sendExcess(url, token, route, body);
}

export async function measureFlood(): Promise<void> {
  const history = writer.history(2000);
  const floods: Record<string, Flood> = {
    Messages: posting("/api/chat", () => ({ message: writer.words(12), conversation: crypto.randomUUID() })),
    Memories: posting("/api/memories", () => ({ type: "fact", statement: writer.words(12) })),
    "Imports of 2,000 messages": posting("/api/conversations/import", () => ({
      conversations: [{ name: crypto.randomUUID(), messages: history }],
    })),
    "JSON of 10 MB": await excess("10 MB of empty conversations"),
    "PDF bombs": await excess("A PDF bomb packed twice"),
  };
  const model = { MODEL_BASE_URL: await startInstantModel(), MODEL_MAIN: "instant", LOG_LEVEL: "error" };
  const figures: Record<string, object> = {};
  for (const [name, flood] of Object.entries(floods)) {
    const { extras, ...runtime } = await limitedRuntime();
    const workerd = await startWorkerd(
      { ...SECRET, ...model, PLAN_MESSAGES_PER_MINUTE: "60" },
      extras,
      runtime,
    );
    try {
      await withinLimit(workerd.dormouse, async () => {
        figures[name] = await beside(workerd.dormouse, flood);
      });
    } catch (error) {
      figures[name] = { fault: (error as Error).message };
    }
    await workerd.stop();
  }
  console.log(`Whole turns of others, in ms, while one account sends on ${CONNECTIONS} connections`);
  console.table(figures);
  if (Object.values(figures).some((row) => "fault" in row)) throw new Error("A flood did harm.");
}

async function beside(url: string, flood: Flood): Promise<object> {
  const turn = turnTaker(url);
  const quiet: number[] = [];
  while (quiet.length < QUIET_TURNS) quiet.push(await turn());

  const { token } = await newUser(SECRET);
  const end = performance.now() + FLOOD_MS;
  const during: number[] = [];
  let requests = 0;
  const repeat = async (work: () => Promise<unknown>): Promise<void> => {
    while (performance.now() < end) await work();
  };
  await Promise.all([
    ...Array.from({ length: CONNECTIONS }, () => repeat(() => flood(url, token).then(() => requests++))),
    repeat(async () => during.push(await turn())),
  ]);
  return {
    requests,
    turns: during.length,
    "quiet p50": round(percentile(quiet, 0.5), 0),
    p50: round(percentile(during, 0.5), 0),
    slowest: round(Math.max(...during), 0),
  };
}

/** The turns go round enough users for none to meet the plan's limit. */
export function turnTaker(url: string, secret = SECRET): () => Promise<number> {
  const users = Array.from({ length: 25 }, () => newUser(secret));
  let turns = 0;
  return async () => {
    const { token = "" } = (await users[turns++ % users.length]) ?? {};
    const start = performance.now();
    const { run } = await call<{ run: string }>(`${url}/api/chat`, token, { message: "Hello" });
    if (!(await text(await send(`${url}/api/events?run=${run}`, token))).includes(TOKEN))
      throw new Error("A turn got no answer.");
    return performance.now() - start;
  };
}
