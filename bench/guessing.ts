// What a stream of wrong passwords does to other users, and to the owner of the account.
import { setTimeout as sleep } from "node:timers/promises";
import { turnTaker } from "./flood.ts";
import { startInstantModel } from "./instant-model.ts";
import { percentile, round } from "./statistics.ts";
import { report } from "./target.ts";
import { startWorkerd } from "./workerd.ts";

const SECRET = { AUTH_SECRET: "a-secret-that-only-the-benchmarks-use" };
const GUESSES = 50;
const ROUNDS = 3;
const WARM_UP_SAMPLES = 50;
const QUIET_SAMPLES = 100;
const MAX_SAMPLES = 1000;
/** Without a pause, most samples would fall between two hashes and hide them. */
const PAUSE_MS = 50;
const PASSWORD = "correct horse";

type Times = Record<"turn" | "renewal", number[]>;

export async function measureGuessing(): Promise<void> {
  const model = { MODEL_BASE_URL: await startInstantModel(), MODEL_MAIN: "instant" };
  const workerd = await startWorkerd({ ...SECRET, ...model, SIGNUP: "open", LOG_LEVEL: "error" });
  try {
    await measure(workerd.dormouse);
  } finally {
    await workerd.stop();
  }
}

async function measure(url: string): Promise<void> {
  let clients = 0;
  /** Each call comes from a network of its own, so no limit for one address turns it away. */
  const auth = async (action: string, email: string, password: string): Promise<Response> => {
    const response = await fetch(`${url}/api/auth/${action}/email`, {
      method: "POST",
      headers: { "Content-Type": "application/json", "CF-Connecting-IP": `2001:db8:${++clients}::1` },
      body: JSON.stringify({ email, password }),
    });
    await response.text();
    return response;
  };
  const cookies = (await auth("sign-up", "other@example.org", PASSWORD)).headers.getSetCookie();
  const Cookie = cookies.map((cookie) => cookie.split(";")[0]).join("; ");
  const turn = turnTaker(url);
  const sample = async (times: Times): Promise<void> => {
    await sleep(PAUSE_MS * Math.random() * 2);
    times.turn.push(await turn());
    await sleep(PAUSE_MS * Math.random() * 2);
    const start = performance.now();
    const response = await fetch(`${url}/api/auth/token`, { headers: { Cookie } });
    await response.text();
    if (!response.ok) throw new Error(`A token was refused with ${response.status}.`);
    times.renewal.push(performance.now() - start);
  };

  const [quiet, during] = [newTimes(), newTimes()];
  for (let n = 0; n < WARM_UP_SAMPLES; n++) await sample(newTimes());
  let lockedOut = 0;
  for (let n = 0; n < ROUNDS; n++) {
    const email = `owner${n}@example.org`;
    await auth("sign-up", email, PASSWORD);
    for (let k = 0; k < QUIET_SAMPLES; k++) await sample(quiet);
    let isOver = false;
    const guesses = Promise.all(
      Array.from({ length: GUESSES }, (_, k) => auth("sign-in", email, `guess ${k}`)),
    );
    const ended = guesses.finally(() => (isOver = true));
    for (let k = 0; !isOver && k < MAX_SAMPLES; k++) await sample(during);
    await ended;
    if (!(await auth("sign-in", email, PASSWORD)).ok) lockedOut++;
  }

  console.log(`Other users, in ms, while ${GUESSES} wrong passwords arrive at once, ${ROUNDS} times`);
  console.table({
    turn: summarise(quiet.turn, during.turn),
    renewal: summarise(quiet.renewal, during.renewal),
  });
  for (const [key, title] of [
    ["turn", "Another user's median turn"],
    ["renewal", "Another user's median token renewal"],
  ] as const) {
    const ratio = percentile(during[key], 0.5) / percentile(quiet[key], 0.5);
    report(`${title} during password guesses`, ratio, { atMost: 2 }, "times the usual");
  }
  report("Owners locked out by the guesses", lockedOut, { atMost: 0 });
}

function newTimes(): Times {
  return { turn: [], renewal: [] };
}

function summarise(quiet: number[], during: number[]): object {
  return {
    samples: during.length,
    "quiet p50": round(percentile(quiet, 0.5)),
    p50: round(percentile(during, 0.5)),
    p95: round(percentile(during, 0.95)),
    slowest: round(Math.max(...during)),
  };
}
