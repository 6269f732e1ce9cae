import { execFileSync } from "node:child_process";
import {
  appendFileSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { dataIn, servingProcess } from "../../scripts/hosting/data.ts";
import { snapshot } from "../../scripts/hosting/snapshot.ts";
import { root } from "../../scripts/system/paths.ts";
import { readSettings } from "../../scripts/worker/dev-vars.ts";
import { client } from "../support/client.ts";
import { never, scriptedModel } from "../support/scripted-model.ts";
import { serve } from "../support/serve.ts";
import { npmRun, stillRunning, temporaryDirectory } from "./checkout.ts";

const model = scriptedModel();
const modelServer = await serve(model.fetch);
afterAll(() => modelServer.stop());

const FORM = { email: "someone@example.org", password: "correct horse" };

function newData(more = "") {
  const data = temporaryDirectory();
  const settings = `SIGNUP=open\r\nMODEL_BASE_URL=${modelServer.url}/v1\r\nMODEL_MAIN=scripted\r\nMODEL_CHEAP=cheap\r\n`;
  writeFileSync(join(data, "settings.env"), `\uFEFF${settings}${more}`);
  return data;
}

async function host(data, ...args) {
  const running = npmRun(root, "serve", ["--data", data, "--port", "0", ...args]);
  const url = await running.prints(/Open (\S+)/);
  const send = (path, init) => fetch(url + path, init);
  const anyone = client(send);
  return {
    ...running,
    url,
    anyone,
    async enter(action, headers = {}) {
      const answer = await anyone.request("POST", `/api/auth/${action}/email`, FORM, headers);
      const Cookie = answer.headers.getSetCookie()[0].split(";")[0];
      const { token } = await anyone.ok("GET", "/api/auth/token", undefined, { Cookie });
      const { sessions } = await anyone.ok("GET", "/api/auth/sessions", undefined, { Cookie });
      return { ...client(send, token), Cookie, address: sessions.find(({ current }) => current).address };
    },
    async stop() {
      const processes = running.processes();
      process.kill(running.pid, "SIGTERM");
      await running.closed;
      expect(stillRunning(processes)).toEqual([]);
    },
  };
}

async function finished(script, ...args) {
  const running = npmRun(root, script, args);
  return { status: await running.closed, output: running.output() };
}

test("serves the app and the API with secrets of its own, and no debugging routes", async () => {
  const data = newData();
  const dormouse = await host(data);
  expect(dormouse.output()).not.toContain("Warning");
  expect(readFileSync(join(data, "settings.env"), "utf8")).toMatch(
    /^AUTH_SECRET=\w{64}\nENCRYPTION_KEY=\w{64}$/m,
  );
  expect(statSync(join(data, "objects")).mode & 0o077).toBe(0);

  const page = await fetch(dormouse.url);
  expect(await page.text()).toContain("<title>Dormouse");
  expect(page.headers.get("Content-Security-Policy")).toContain("default-src 'none'");
  for (const path of [
    "/cdn-cgi/explorer/api",
    "/cdn-cgi/local/explorer/api",
    "/cdn-cgi/handler/scheduled",
    "/_headers",
  ])
    expect([path, (await fetch(dormouse.url + path)).status]).toEqual([path, 404]);

  const user = await dormouse.enter("sign-up", {
    "CF-Connecting-IP": "192.0.2.1",
    "X-Forwarded-For": "192.0.2.1",
  });
  expect(user.address).toBe("127.0.0.1");
  const run = await user.say("a walrus");
  expect(await user.outcome(run)).toEqual({ status: "completed", text: "Echo: a walrus" });
  expect(await user.use("run_code", { code: "6 * 7" })).toContain("42");
  expect(JSON.parse(await dormouse.prints(/^(\{.*turn\.ended.*)$/m))).toMatchObject({
    run,
    status: "completed",
  });
  expect(dormouse.output()).not.toContain("walrus");

  const invited = await finished("invite", "--settings", join(data, "settings.env"), "--url", dormouse.url);
  expect(invited.output).toContain(`${dormouse.url}/#invitation=`);
  expect(await finished("serve", "--data", data, "--port", "0")).toMatchObject({
    status: 1,
    output: expect.stringContaining("already serving"),
  });
  await dormouse.stop();
});

test("reaches the operator's own endpoints, and no other private address even when one of those redirects", async () => {
  let reached = 0;
  const [listed, unlisted] = await Promise.all([
    serve(
      () =>
        new Response(gzipSync("listed page"), {
          headers: { "Content-Type": "text/plain", "Content-Encoding": "gzip" },
        }),
    ),
    serve(() => new Response(`${++reached}`)),
  ]);
  onTestFinished(() => [listed, unlisted].forEach(({ stop }) => void stop()));
  const dormouse = await host(newData(`FETCH_ALLOWED_ORIGINS=${listed.url}`));
  const user = await dormouse.enter("sign-up");
  expect(await user.use("web_fetch", { url: `${listed.url}/` })).toContain("listed page");

  model.on("moved", () => new Response(null, { status: 303, headers: { Location: unlisted.url } }));
  expect(await user.ask("moved", "moved")).toMatchObject({
    status: "failed",
    text: expect.stringContaining("could not be reached"),
  });
  expect(reached).toBe(0);
  await dormouse.stop();
});

test("behind a proxy, takes its own address from PUBLIC_URL and the client's from the proxy", async () => {
  const dormouse = await host(newData("PUBLIC_URL=https://dormouse.example/"), "--proxies", "1");
  const user = await dormouse.enter("sign-up", {
    Origin: "https://dormouse.example",
    "X-Forwarded-For": "192.0.2.1, 192.0.2.2",
  });
  expect(user).toMatchObject({ address: "192.0.2.2", Cookie: expect.stringMatching(/^__Secure-/) });
  await dormouse.stop();
});

test("an older install keeps its secrets and keys when AUTH_SECRET is changed", async () => {
  const old = "an old secret # of 32 characters or more";
  const data = newData(`AUTH_SECRET="${old}"\n`);
  const file = join(data, "settings.env");
  const first = await host(data);
  const { key } = await (await first.enter("sign-up")).ok("POST", "/api/keys", { name: "script" });
  await first.stop();
  expect(readSettings(file).ENCRYPTION_KEY).toBe(old);

  appendFileSync(file, `AUTH_SECRET=${"n".repeat(32)}\n`);
  const second = await host(data);
  expect(second.output()).not.toContain("Warning");
  await client((path, init) => fetch(second.url + path, init), key).ok("GET", "/api/conversations");
  await second.stop();
});

test("a backup holds no byte of what was forgotten before it", async () => {
  const [data, elsewhere] = [newData(), temporaryDirectory()];
  const dormouse = await host(data);
  const user = await dormouse.enter("sign-up");
  await user.store("The spare key is under the gnome");
  for (let n = 0; n < 10; n++) await user.ask(`Note ${n} on quokkaberry. ${"More words. ".repeat(n * 100)}`);
  await user.store("The safe word is quokkaberry");
  await user.ok("POST", "/api/forget", { text: "quokkaberry" });
  const file = join(elsewhere, "backup.tar.gz");
  expect(await finished("backup", file, "--data", data)).toMatchObject({ status: 0 });
  const live = execFileSync("tar", ["-cf", "-", "-C", data, "objects"], { maxBuffer: 2 ** 28 });
  await dormouse.stop();

  const bytes = gunzipSync(readFileSync(file));
  expect([live.includes("quokkaberr"), bytes.includes("gnome"), bytes.includes("quokkaberr")]).toEqual([
    true,
    true,
    false,
  ]);
}, 300_000);

test("a backup as version 0.1.0 wrote it, with its logs, still restores", async () => {
  const [data, elsewhere] = [newData(), temporaryDirectory()];
  const first = await host(data);
  await (await first.enter("sign-up")).store("The spare key is under the gnome");
  const copy = dataIn(temporaryDirectory());
  copyFileSync(join(data, "settings.env"), copy.settings);
  snapshot(join(data, "objects"), copy.objects, servingProcess(dataIn(data)));
  await first.stop();
  const [file, restored] = [join(elsewhere, "old.tar.gz"), join(elsewhere, "restored")];
  execFileSync("tar", ["-czf", file, "-C", copy.folder, "settings.env", "objects"]);
  expect(await finished("restore", file, "--data", restored)).toMatchObject({ status: 0 });
  const second = await host(restored);
  expect(await (await second.enter("sign-in")).recall("gnome")).toHaveLength(1);
  await second.stop();
}, 300_000);

test("a backup taken in use restores elsewhere with its passwords, memories, secrets and unfinished work", async () => {
  const [data, elsewhere] = [newData(), temporaryDirectory()];
  const file = join(elsewhere, "my backup.tar.gz");
  const first = await host(data);
  const user = await first.enter("sign-up");
  await user.store("The spare key is under the gnome");
  const { key } = await user.ok("POST", "/api/keys", { name: "script", scopes: ["all"] });
  model.on("unfinished", () => (model.requests("unfinished").length === 1 ? never() : ["Finished."]));
  await user.say("unfinished");
  await expect.poll(() => model.requests("unfinished")).toHaveLength(1);

  let done = false;
  const backup = finished("backup", file, "--data", data).finally(() => (done = true));
  for (let n = 0; !done && n < 2000; n++) await user.store(`Written meanwhile ${n}`);
  expect(await backup).toMatchObject({ status: 0 });
  expect(statSync(file).mode & 0o077).toBe(0);
  await user.store("Only after the copy was a zebra seen");
  await first.stop();

  const restored = join(elsewhere, "restored");
  mkdirSync(join(restored, "lost+found"), { recursive: true });
  expect(await finished("restore", file, "--data", restored)).toMatchObject({ status: 0 });
  const second = await host(restored);
  // No request has reached it: its alarm came along.
  await expect.poll(() => model.requests("unfinished")).toHaveLength(2);
  const again = await second.enter("sign-in");
  await expect.poll(() => again.transcript()).toEqual(["user: unfinished", "assistant: Finished."]);
  expect(await again.transcript("restored")).toEqual([expect.stringContaining("restored from a backup")]);
  const script = client((path, init) => fetch(second.url + path, init), key);
  expect((await script.request("GET", "/api/conversations")).status).toBe(401);
  expect(await again.recall("gnome")).toMatchObject([{ text: expect.stringContaining("spare key") }]);
  expect(await again.recall("zebra")).toEqual([]);
  const { root: before } = await again.ok("GET", "/api/journal/root");
  expect(await again.ok("POST", "/api/journal/rebuild")).toMatchObject({ root: before });
  await second.stop();

  const refusal = (pattern) => ({ status: 1, output: expect.stringMatching(pattern) });
  expect(await finished("backup", file, "--data", data)).toMatchObject(refusal(/replaces nothing/));
  expect(await finished("restore", file, "--data", data)).toMatchObject(refusal(/not empty/));

  const [cut, damaged, target, parts] = ["cut.tar.gz", "damaged.tar.gz", "target", "parts"].map((name) =>
    join(elsewhere, name),
  );
  writeFileSync(cut, readFileSync(file).subarray(0, -100));
  expect(await finished("restore", cut, "--data", target)).toMatchObject(refusal(/cut off/));
  mkdirSync(join(parts, "objects"), { recursive: true });
  for (const name of ["settings.env", "objects/a.sqlite"])
    writeFileSync(join(parts, name), "not a database ".repeat(100));
  execFileSync("tar", ["-czf", damaged, "-C", parts, "."]);
  expect(await finished("restore", damaged, "--data", target)).toMatchObject(refusal(/a\.sqlite is damaged/));
  expect(existsSync(target) && readdirSync(target)).toEqual([]);
}, 300_000);
