import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import {
  parseEmbedderSource,
  parseModelSource,
  SMALLEST_EMBEDDER,
  SMALLEST_MODEL,
} from "../../scripts/model/catalogue.ts";
import { ensureLlamaCpp } from "../../scripts/model/llama-cpp.ts";
import { ensureWeights } from "../../scripts/model/weights.ts";
import { freePort } from "../../scripts/ports.ts";
import { launchBrowser, visit } from "../support/browser.ts";
import { INSTALL_TIMEOUT_MS } from "../support/timeouts.ts";
import { newCheckout, npmRun, type Running, stillRunning, temporaryDirectory } from "./checkout.ts";
import { serveHub } from "./fake-hub.ts";

const SMALLEST = { LOCAL_MODEL: SMALLEST_MODEL, LOCAL_EMBEDDING: SMALLEST_EMBEDDER };

beforeAll(async () => {
  await ensureLlamaCpp("llama-server");
  await ensureWeights(parseModelSource(SMALLEST_MODEL));
  await ensureWeights(parseEmbedderSource(SMALLEST_EMBEDDER));
}, INSTALL_TIMEOUT_MS);

interface Started extends Running {
  url: string;
}

async function start(checkout: string, args: string[], env: NodeJS.ProcessEnv = {}): Promise<Started> {
  const running = npmRun(checkout, "start", args, env);
  return { ...running, url: await running.prints(/Open (http:\/\/127\.0\.0\.1:\d+)\n/) };
}

async function ownPlace(): Promise<string[]> {
  return ["--port", String(await freePort()), "--persist-to", temporaryDirectory()];
}

/** Signals npm alone, or with a negative id its whole group, and waits until nothing it started runs. */
async function end(running: Running, target: number, signal: NodeJS.Signals): Promise<void> {
  const processes = running.processes();
  expect(stillRunning(processes).join("\n")).toContain("workerd");
  process.kill(target, signal);
  await expect.poll(() => stillRunning(processes), { timeout: 15_000 }).toEqual([]);
}

test("a new person signs up and is answered by the local model, and is still there after SIGKILL", async () => {
  const [checkout, args, env] = [newCheckout(), await ownPlace(), SMALLEST];
  const first = await start(checkout, args, env);
  expect(first.output()).not.toMatch(/Warning:|pdfjs/);
  expect(stillRunning(first.processes()).join("\n")).toMatch(/llama-server.*--embeddings/);

  await first.prints(/(The local model is ready)/);
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const person = await visit(browser, first.url);
  const transcript = async (): Promise<string> => (await person.transcript()).join("\n");
  await person.signUp();
  await person.say("What is the capital of France?");
  await expect.poll(transcript, { timeout: 120_000 }).toMatch(/Paris[^▌]*$/);

  await end(first, -first.pid, "SIGKILL");
  const second = await start(checkout, args, env);
  expect(second.output()).not.toMatch(/Installing|Downloading|Converting|Building|Wrote/);
  await person.page.reload();
  await expect.poll(transcript).toContain("Paris");

  await end(second, -second.pid, "SIGINT");
}, 300_000);

test("starts again at once after npm alone is killed, and SIGTERM leaves nothing", async () => {
  const [checkout, args, env] = [newCheckout(), await ownPlace(), SMALLEST];
  const first = await start(checkout, args, env);
  const orphans = first.processes();
  process.kill(first.pid, "SIGKILL");

  const second = await start(checkout, args, env);
  expect(second.url).toBe(first.url);
  expect(stillRunning(orphans)).toEqual([]);
  await end(second, second.pid, "SIGTERM");
});

test("with no model to be had, it tries each, starts anyway and says how to set one", async () => {
  const checkout = newCheckout();
  const hub = await serveHub({});
  // An empty cache has no weights, and this llama.cpp is only looked for, since no weights arrive.
  const tools = temporaryDirectory();
  for (const name of ["llama-server", "llama-quantize"])
    writeFileSync(join(tools, name), "", { mode: 0o755 });
  const running = await start(checkout, await ownPlace(), {
    HF_ENDPOINT: hub.url,
    HF_TOKEN: "",
    DORMOUSE_CACHE: temporaryDirectory(),
    PATH: `${tools}:${process.env.PATH}`,
  });

  expect(running.output()).toMatch(
    /Cannot use Qwen.*404[\s\S]*Falling back to.*SmolLM2[\s\S]*without a model/,
  );
  expect(running.output()).toMatch(
    /Cannot use.*embeddinggemma[\s\S]*MiniLM[\s\S]*without an embedding model/,
  );
  expect(running.output()).toMatch(/Warning: .*MODEL_BASE_URL/);
  const devVars = join(checkout, ".dev.vars");
  expect(statSync(devVars).mode & 0o777).toBe(0o600);
  expect(parseEnv(readFileSync(devVars, "utf8"))).toEqual({
    SIGNUP: "open",
    AUTH_SECRET: expect.stringMatching(/^.{32,}$/),
    ENCRYPTION_KEY: expect.stringMatching(/^.{32,}$/),
  });
});

test("--var wins over the shell, and the shell over .dev.vars, in instances that run side by side", async () => {
  const checkout = newCheckout();
  const endpoint = `http://127.0.0.1:${await freePort()}/v1`;
  const own = `MODEL_BASE_URL=${endpoint}\nMODEL_MAIN=mine\nMODEL_CONTEXT_TOKENS=wrong`;
  writeFileSync(join(checkout, ".dev.vars"), own);
  const env = { LOCAL_MODEL: SMALLEST_MODEL, MODEL_CONTEXT_TOKENS: "4000", MODEL_API_KEY: "sk-private" };

  const shell = await start(checkout, await ownPlace(), env);
  expect(shell.output()).not.toMatch(/Warning:|local model/);
  expect(stillRunning(shell.processes()).join("\n")).not.toContain("sk-private");
  expect(readFileSync(join(checkout, ".dev.vars"), "utf8")).toMatch(
    new RegExp(`^${own}\nAUTH_SECRET=.{32,}\nENCRYPTION_KEY=.{32,}\n$`),
  );

  const flags = await start(
    checkout,
    [...(await ownPlace()), "--var", "MODEL_MAIN:", "MODEL_CONTEXT_TOKENS:5"],
    env,
  );
  expect(flags.output()).toMatch(/MODEL_MAIN is missing.*MODEL_CONTEXT_TOKENS must be at least/);
  expect((await fetch(`${shell.url}/healthz`)).status).toBe(200);
});

test("a key or secret that is given for one run never becomes the ENCRYPTION_KEY of .dev.vars", async () => {
  const checkout = newCheckout();
  const devVars = join(checkout, ".dev.vars");
  const { ensureDevVars } = await import(join(checkout, "scripts/worker/dev-vars.ts"));
  const [own, other] = ["a", "b"].map((letter) => letter.repeat(32));
  const keyAfter = (written: string, overrides: object): string | undefined => {
    writeFileSync(devVars, written);
    ensureDevVars(overrides);
    return parseEnv(readFileSync(devVars, "utf8")).ENCRYPTION_KEY;
  };
  expect(keyAfter(`AUTH_SECRET=${own}`, { ENCRYPTION_KEY: other })).toBeUndefined();
  expect(keyAfter(`AUTH_SECRET=${own}`, { AUTH_SECRET: other })).toBeUndefined();
  expect(keyAfter(`AUTH_SECRET=${own}`, {})).toBe(own);
  // With none in the file, the stored data was written with the one that is given.
  expect(keyAfter("", { AUTH_SECRET: other })).toBe(other);
});

test("says so when the port is taken", async () => {
  const { port } = new URL((await serveHub({})).url);
  const running = npmRun(newCheckout(), "start", ["--port", port], { LOCAL_MODEL: "none" });
  expect(await running.closed).toBe(1);
  expect(running.output()).toContain(`Port ${port} is in use`);
});
