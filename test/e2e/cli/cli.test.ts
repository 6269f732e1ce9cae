import { readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test, vi } from "vitest";
import { commandLine } from "../../support/cli.ts";
import { startDormouse } from "../../support/dormouse.ts";
import { chunk, never, refuse } from "../../support/scripted-model.ts";
import { serve } from "../../support/serve.ts";

const dormouse = await startDormouse();
const { model, url } = dormouse;
afterAll(() => dormouse.stop());

const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 100 });
const shows = (running, text) => until(() => expect(running.stdout).toMatch(text));
const failed = (code, cause) => ({ code, stdout: "", stderr: expect.stringMatching(cause) });

async function signedIn(context) {
  const user = await dormouse.newUser();
  const { id, key } = await user.ok("POST", "/api/keys", { name: "cli" });
  const cli = commandLine(context, { DORMOUSE_URL: url, DORMOUSE_API_KEY: key });
  const json = async (...args) => JSON.parse((await cli.run(["--json", ...args])).stdout);
  return { ...cli, user, json, keyId: id };
}

describe.concurrent("signing in", () => {
  test("with a password keeps a key that only its owner can read, and logout revokes it", async (context) => {
    const { run, atTerminal, home } = commandLine(context, { DORMOUSE_URL: url.replace("http://", "") });
    const form = { email: "cli@example.org", password: " correct horse " };
    await dormouse.as().ok("POST", "/api/auth/sign-up/email", form);
    const login = ["login", "--email", form.email];
    expect(await run(["chat", "hi"])).toMatchObject(failed(3, /dormouse login/));
    expect(await run(login, { input: "wrong" })).toMatchObject(failed(3, /password/));
    expect((await run(login, { input: `${form.password}\r\n` })).code).toBe(0);

    const file = join(home, ".config/dormouse/login.json");
    const saved = () => dormouse.as(JSON.parse(readFileSync(file, "utf8")).key);
    const first = saved();
    expect(statSync(file).mode & 0o777).toBe(0o600);
    expect((await run(["chat", "hi"], { DORMOUSE_URL: "" })).stdout).toBe("Echo: hi\n");

    const again = atTerminal(["login"]);
    await shows(again, "Email:");
    again.child.stdin.write(`${form.email}\r`);
    await shows(again, "Password:");
    again.child.stdin.write(`${form.password}\r`);
    expect(await again.ended).toMatchObject({ code: 0, stdout: expect.not.stringContaining("horse") });
    const second = saved();
    expect((await first.request("GET", "/api/me")).status).toBe(401);
    expect((await run(["logout"])).code).toBe(0);
    expect((await second.request("GET", "/api/me")).status).toBe(401);
  });

  test("with an outside issuer's token makes, lists and revokes keys", async (context) => {
    const { run } = commandLine(context, { DORMOUSE_URL: url });
    const input = (await dormouse.newUser()).token;
    await run(["login", "--with-token"], { input });
    const made = await run(["keys", "create", "editor", "--scope", "chat,memory:read", "--with-token"], {
      input,
    });
    const client = dormouse.as(made.stdout.trim());
    const { id } = (await client.ok("GET", "/api/me")).key;
    expect((await run(["keys", "list"])).stdout).toMatch(/dormouse on .*\n.*chat,memory:read .* editor\n/);
    await run(["keys", "revoke", id, "--with-token"], { input });
    expect((await client.request("GET", "/api/me")).status).toBe(401);
  });

  test("sends a key to no other address, not even by a redirect", async (context) => {
    const { run } = commandLine(context, { DORMOUSE_URL: url });
    const seen = [];
    const other = await serve((request) => {
      seen.push(new URL(request.url).pathname);
      return new Response(null, { status: 307, headers: { Location: "/moved" } });
    });
    context.onTestFinished(other.stop);
    const { key } = await (await dormouse.newUser()).ok("POST", "/api/keys", { name: "kept" });
    expect((await run(["login", "--with-token"], { input: key })).code).toBe(0);

    expect(await run(["memory", "list", "--url", other.url])).toMatchObject(failed(3, /not signed in/));
    const given = { DORMOUSE_API_KEY: key };
    expect(await run(["memory", "list", "--url", other.url], given)).toMatchObject(failed(4, /307.*\/moved/));
    expect(seen).toEqual(["/api/memories"]);

    await run(["logout"]);
    expect((await dormouse.as(key).request("GET", "/api/me")).status).toBe(200);
  });
});

describe.concurrent("chat", () => {
  test("answers once, with piped text after the message", async (context) => {
    const { shell, json, user } = await signedIn(context);
    expect(await shell("echo 'the notes' | dormouse chat Sum up: -c notes")).toEqual({
      code: 0,
      stdout: "Echo: Sum up:\n\nthe notes\n",
      stderr: "",
    });
    expect(await user.transcript("notes")).toHaveLength(2);
    expect(await json("chat", "plain")).toMatchObject({ status: "completed", text: "Echo: plain" });
  });

  test("exits with how the turn ended", async (context) => {
    const { run, start, user } = await signedIn(context);
    model.on("doomed", () => refuse(400, "The model is unwell"));
    expect(await run(["chat", "doomed"])).toMatchObject(failed(1, /unwell/));
    expect(await run(["chat"], { input: " \n" })).toMatchObject(failed(2, /no message/));

    model.on("endless", never);
    const endless = start(["chat", "endless"]);
    await until(() => expect(model.requests("endless")).toHaveLength(1));
    endless.child.kill("SIGINT");
    expect((await endless.ended).code).toBe(6);

    await user.ok("PUT", "/api/files?path=old.txt", "stale");
    expect(await run(["chat", 'use file_delete {"path": "old.txt"}'])).toMatchObject({
      code: 5,
      stderr: expect.stringMatching(/old\.txt.*\/approve/s),
    });
    expect(await run(["chat", "/approve"])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^Approved file_delete\.\n\S/),
    });
  });

  test("at a terminal streams, takes a paste as one message, and lets no reply control the screen", async (context) => {
    const { atTerminal, user } = await signedIn(context);
    model.on("slowly", async function* () {
      yield "So far \x1b]0;title\x07";
      await never();
    });
    const terminal = atTerminal(["chat"]);
    await shows(terminal, "> ");
    terminal.child.stdin.write("slowly\r");
    await shows(terminal, "So far");
    terminal.child.stdin.write("\x03");
    await shows(terminal, /Stopped.*> /is);
    terminal.child.stdin.write("first\rsecond\r");
    await shows(terminal, /Echo: first\r\nsecond.*> /s);
    terminal.child.stdin.write("\x04");
    expect(await terminal.ended).toMatchObject({ code: 0, stdout: expect.not.stringContaining("\x1b]0;") });
    expect(await user.transcript("cli")).toContain("user: first\nsecond");
  });
});

describe.concurrent("the command", () => {
  test("memory adds, finds, shows and forgets, but not unasked", async (context) => {
    const { run, json, user } = await signedIn(context);
    const id = (await run(["memory", "add", "The", "bike", "is", "red", "--pin"])).stdout.trim();
    expect((await run(["memory", "list"])).stdout).toMatch(
      new RegExp(`^${id}  fact, pinned  The bike is red`),
    );
    expect((await json("memory", "search", "bike")).hits[0].id).toBe(id);
    expect((await run(["memory", "show", id])).stdout).toContain("statement: The bike is red");
    expect(await run(["memory", "forget", "bike"])).toMatchObject(failed(2, /bike is red.*--yes/s));
    expect(await user.recall("bike")).toHaveLength(1);
    expect(await json("memory", "forget", "bike", "--yes")).toMatchObject({ erased: 1 });
    expect(await json("memory", "show", id)).toMatchObject({ error: { code: "not_found" } });
  });

  test("config gives what it can apply again, previews, and names a fault", async (context) => {
    const { run, json, shell, user } = await signedIn(context);
    const input = "\ufeffagents:\r\n  cook:\r\n    role: You cook.\r\n";
    expect((await run(["config", "apply", "-", "--dry-run"], { input })).stdout).toMatch(
      /^\+ agents\.cook.*cook/,
    );
    expect((await user.ok("GET", "/api/config")).agents.cook).toBeUndefined();
    expect((await run(["config", "apply", "-"], { input })).stdout).toContain("Applied as version 1.");
    expect(await json("config", "get", "agents.cook.role")).toBe("You cook.");
    expect((await shell("dormouse config get | dormouse config apply -")).stdout).toBe(
      "Nothing would change.\n",
    );
    expect(await run(["config", "apply", "-"], { input: "agnets: {}" })).toMatchObject(failed(1, /agnets/));
    expect(await run(["config", "apply", "none.yaml"])).toMatchObject(failed(1, /none.yaml cannot be read/));
  });

  test("config apply --watch follows saves, outlasts a bad one, and ends when its key is revoked", async (context) => {
    const { start, home, user, keyId } = await signedIn(context);
    const save = (text) => {
      writeFileSync(join(home, "draft"), text);
      renameSync(join(home, "draft"), join(home, "config.yaml"));
    };
    save("agents: {one: {}}");
    const watching = start(["config", "apply", "config.yaml", "--watch"]);
    await shows(watching, "version 1");
    save("agents: {two: {modle: x}}");
    await until(() => expect(watching.stderr).toContain("modle"));
    save("agents: {three: {}}");
    await shows(watching, "version 2");
    expect(Object.keys((await user.ok("GET", "/api/config")).agents)).toEqual(["assistant", "three"]);
    await user.ok("DELETE", `/api/keys/${keyId}`);
    save("agents: {four: {}}");
    expect((await watching.ended).code).toBe(3);
  });

  test("line that is wrong exits with 2, also as JSON", async (context) => {
    const { run, json } = await signedIn(context);
    expect(await run(["memroy"])).toMatchObject(failed(2, /Did you mean memory/));
    expect(await json("memory", "list", "--limit", "many")).toMatchObject({ error: { code: "usage" } });
  });
});

test("a chat outlasts a crash, and a pipe gets only the answer that holds", async (context) => {
  const { run } = await signedIn(context);
  model.on("through a crash", async function* () {
    if (model.requests("through a crash").length > 1) return yield "The second try.";
    yield chunk({ content: "The first" });
    await never();
  });
  const chat = run(["chat", "through a crash"]);
  await until(() => expect(model.requests("through a crash")).toHaveLength(1));
  await dormouse.restart();
  expect(await chat).toMatchObject({ code: 0, stdout: "The second try.\n" });
});

test("doctor says what is wrong, and exits accordingly", async (context) => {
  const { run, json } = await signedIn(context);
  expect(await run(["doctor"])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^ok +server .*\nok +sign-in .*\nwarning +account .*time zone/),
  });
  expect((await run(["doctor"], { DORMOUSE_API_KEY: "dm_cut" })).code).toBe(3);
  await dormouse.kill();
  expect(await run(["doctor"])).toMatchObject({ code: 4, stdout: expect.stringContaining("ECONNREFUSED") });
  await dormouse.start({ MODEL_MAIN: "" });
  expect((await run(["doctor"])).code).toBe(1);
  expect((await json("doctor")).checks[1]).toMatchObject({ message: expect.stringContaining("MODEL_MAIN") });
});
