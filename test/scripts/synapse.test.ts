import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { beforeAll, expect, test } from "vitest";
import { freePort } from "../../scripts/ports.ts";
import { ensureSynapse } from "../../scripts/synapse/install.ts";
import { INSTALL_TIMEOUT_MS } from "../support/timeouts.ts";
import { newCheckout, npmRun, type Running, stillRunning } from "./checkout.ts";

beforeAll(async () => void (await ensureSynapse()), INSTALL_TIMEOUT_MS);

async function startSynapse(checkout: string): Promise<Running> {
  const args = ["--port", String(await freePort()), "--url", `http://127.0.0.1:${await freePort()}`];
  const running = npmRun(checkout, "synapse", args);
  await running.prints(/invite @dormouse:localhost/);
  return running;
}

test("puts settings that Synapse accepts in .dev.vars, and Ctrl-C leaves nothing", async () => {
  const checkout = newCheckout();
  const running = await startSynapse(checkout);
  const settings = parseEnv(readFileSync(join(checkout, ".dev.vars"), "utf8"));
  const response = await fetch(`${settings.MATRIX_HOMESERVER_URL}/_matrix/client/v3/account/whoami`, {
    headers: { authorization: `Bearer ${settings.MATRIX_AS_TOKEN}` },
  });
  expect(await response.json()).toMatchObject({
    user_id: `@dormouse_service:${settings.MATRIX_SERVER_NAME}`,
  });

  const processes = running.processes();
  process.kill(-running.pid, "SIGINT");
  await expect.poll(() => stillRunning(processes)).toEqual([]);
});

test("has its registration found by matrix-check", async () => {
  const checkout = newCheckout();
  await npmRun(checkout, "matrix-check", []).prints(/There is no .*npm run registration/);
  await startSynapse(checkout);
  await npmRun(checkout, "matrix-check", []).prints(/Wrong reachability: Dormouse does not answer/);
});

test("leaves another homeserver's settings alone, and prints its own", async () => {
  const checkout = newCheckout();
  const own = `AUTH_SECRET=${"s".repeat(32)}\nMATRIX_AS_TOKEN=another\n`;
  writeFileSync(join(checkout, ".dev.vars"), own);
  expect((await startSynapse(checkout)).output()).toMatch(/^MATRIX_AS_TOKEN=\w{64}$/m);
  expect(readFileSync(join(checkout, ".dev.vars"), "utf8")).toBe(own);
});
