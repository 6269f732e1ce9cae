// biome-ignore-all lint/suspicious/noTemplateCurlyInString: an mcpServers file names variables in this way
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { afterAll, describe, expect, test, vi } from "vitest";
import { isAlive } from "../../../scripts/system/process-tree.ts";
import { launchBrowser, visit } from "../../support/browser.ts";
import { commandLine } from "../../support/cli.ts";
import { startDormouse } from "../../support/dormouse.ts";
import { mcpUser } from "../../support/mcp.ts";
import { call } from "../../support/scripted-model.ts";

const dormouse = await startDormouse({ MODEL_CONTEXT_TOKENS: "200000" });
dormouse.model.on("approved the call", ({ results }) => [`Tool said: ${results.at(-1)}`]);
afterAll(() => dormouse.stop());

const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 50 });
const LEDGER = {
  command: process.execPath,
  args: [resolve("test/support/stdio-server.ts")],
  env: { LEDGER: "ledger" },
};
const EVERYTHING = { command: resolve("node_modules/.bin/mcp-server-everything") };

/** A user at their computer, with a key that can do nothing but connect it. */
async function computer(context, user = undefined) {
  user ??= mcpUser(await dormouse.newUser());
  const key = await user.ok("POST", "/api/keys", { name: "Laptop", scopes: ["connect"] });
  const cli = commandLine(context, { DORMOUSE_URL: dormouse.url, DORMOUSE_API_KEY: key.key });
  const at = (name) => join(cli.home, name);
  return {
    user,
    key,
    cli,
    save: (text) => writeFileSync(at("mcp.json"), text),
    ledger: () => (existsSync(at("ledger")) ? readFileSync(at("ledger"), "utf8").trim().split("\n") : []),
    release: () => writeFileSync(at("ledger.go"), ""),
    async connect(mcpServers = { desk: LEDGER }, name = "laptop") {
      this.save(JSON.stringify({ mcpServers }));
      const running = cli.start(["connect", "mcp.json", "--name", name]);
      running.prints = (text, times = 1) =>
        until(() =>
          expect(running.stdout.split(text).length, running.stdout + running.stderr).toBeGreaterThan(times),
        );
      await running.prints("offering");
      return running;
    },
  };
}

async function promptOf(user) {
  const marker = crypto.randomUUID();
  await user.ask(marker, marker);
  return dormouse.model.requests(marker)[0].messages[0].content;
}

const about = async (user) => JSON.parse(/\{.*\}/.exec(await user.use("desk__about", {}))[0]);

describe("dormouse connect", () => {
  test("offers the reference server's tools and resources, beside one that cannot start", async (context) => {
    const laptop = await computer(context);
    const { user } = laptop;
    const running = await laptop.connect({
      "Every Thing": EVERYTHING,
      broken: { command: "no-such-program" },
    });
    expect(await user.use("Every-Thing__get-sum", { a: 2, b: 40 })).toContain("42");
    expect(await user.use("Every-Thing__read_resource", {})).toMatch(/Template demo:.*Resource demo:/s);
    expect(running.stdout).toContain('broken: There is no program "no-such-program"');
    expect(await promptOf(user)).toContain(
      'broken: Unavailable when last tried. It is not running on the computer "laptop"',
    );
    expect((await user.servers())[0]).toMatchObject({ computer: "laptop", state: "ready" });
  });

  test("holds local tools to approvals, pins and taint, and to what the file allows", async (context) => {
    const laptop = await computer(context);
    const { user } = laptop;
    const running = await laptop.connect({ desk: { ...LEDGER, excludeTools: ["withheld"] } });
    await user.use("desk__send", {});
    expect(laptop.ledger()).toEqual([]);
    expect(await user.approve()).toContain("send is done");
    expect(await user.use("desk__withheld", {})).toContain('no tool named "desk__withheld"');
    expect((await about(user)).env).not.toContain("DORMOUSE_API_KEY");

    await user.use("desk__grow", {});
    await running.prints("offering 7 tools");
    expect(await user.use("desk__grown", {})).toContain("The server has added this tool");
    expect(laptop.ledger()).toEqual(["send", "about", "grow"]);

    await user.use("desk__about", {}, "read");
    const fetching = call("web_fetch", { url: `${dormouse.url}/healthz` });
    dormouse.model.on("look it up", ({ results }) => (results.length > 0 ? ["Fetched"] : [fetching]));
    expect((await user.ask("look it up", "read")).text).toContain("I have read text from outside");

    const { status, body } = await user.request("PUT", "/api/config", {
      mcp_servers: { shell: { command: "sh" } },
    });
    expect([status, body.error.message]).toEqual([400, expect.stringContaining("mcp_servers.shell")]);
    await user.configure({});
    expect(await user.servers()).toMatchObject([{ name: "desk" }]);
  });

  test("starts a server again that dies in a call, and does not repeat the call", async (context) => {
    const laptop = await computer(context);
    const { user } = laptop;
    const running = await laptop.connect();
    const before = await about(user);
    expect(await user.use("desk__crash", {})).toContain("whether it took effect is unknown");
    await running.prints("It exited with status 3");
    await until(async () => expect(await user.servers()).toMatchObject([{ state: "ready" }]));
    expect((await about(user)).pid).not.toBe(before.pid);
    expect(await user.use("desk__flood", {})).toContain("Its answer was over 8 MB");
    expect(laptop.ledger()).toEqual(["about", "crash", "about", "flood"]);
  });

  test("names the cause when a server speaks only a newer revision", async (context) => {
    const error = { code: -32601, message: "Method not found" };
    const script = `process.stdin.on("data", (line) =>
      console.log(JSON.stringify({ jsonrpc: "2.0", id: JSON.parse(line).id, error: ${JSON.stringify(error)} })))`;
    const laptop = await computer(context);
    const running = await laptop.connect({
      desk: LEDGER,
      modern: { command: process.execPath, args: ["-e", script] },
    });
    await running.prints("only MCP's revision 2026-07-28");
  });

  test("cancels a call whose turn is stopped", async (context) => {
    const laptop = await computer(context);
    await laptop.connect();
    const run = await laptop.user.say("use desk__wait {}");
    await until(() => expect(laptop.ledger()).toEqual(["wait"]));
    await laptop.user.ok("POST", `/api/runs/${run}/stop`);
    await until(() => expect(laptop.ledger()).toEqual(["wait", "wait cancelled"]));
  });

  test("lets the Actor sleep while it is connected, and is reached after that", async (context) => {
    const laptop = await computer(context);
    const running = await laptop.connect();
    await laptop.user.ok("PUT", "/api/config", {
      agents: { assistant: { role: "Sleeps with a computer attached" } },
    });
    await until(() => expect(dormouse.isAwake("sleeps with a computer attached")).toBe(false));
    expect(await laptop.user.use("desk__about", {})).toContain("pid");
    expect(running.stdout.match(/Connected to/g)).toHaveLength(1);
  });

  test("reconnects after Dormouse crashes in a call, which is run once", async (context) => {
    const laptop = await computer(context);
    const { user } = laptop;
    const running = await laptop.connect();
    const run = await user.say("use desk__wait {}");
    await until(() => expect(laptop.ledger()).toEqual(["wait"]));
    await dormouse.restart();
    laptop.release();
    expect((await user.outcome(run)).text).toContain("whether it took effect is unknown");
    await running.prints("offering", 2);
    await about(user);
    expect(laptop.ledger()).toEqual(["wait", "waited", "about"]);
  });

  test("finishes a call when interrupted, takes no new one, and leaves nothing running", async (context) => {
    const laptop = await computer(context);
    const { user } = laptop;
    const running = await laptop.connect();
    const { pid } = await about(user);
    const waiting = user.use("desk__wait", {});
    await until(() => expect(laptop.ledger()).toContain("wait"));
    // It leads a process group of its own, which a terminal's Ctrl-C does not reach.
    expect(process.kill(-pid, 0)).toBe(true);
    running.child.kill("SIGINT");
    await running.prints("Finishing");
    expect(await user.use("desk__grow", {})).toContain("Nothing was run");
    laptop.release();
    expect(await waiting).toContain("wait is done");
    expect((await running.ended).code).toBe(0);
    expect(isAlive(pid)).toBe(false);

    expect(await promptOf(user)).toContain('The computer "laptop" is not connected');
    expect(await user.use("desk__grow", {})).toContain("nothing was changed");
    expect(laptop.ledger()).toEqual(["about", "wait", "waited"]);
  });

  test("says that the outcome is unknown when it is killed in a call", async (context) => {
    const laptop = await computer(context);
    const running = await laptop.connect();
    const waiting = laptop.user.use("desk__wait", {});
    await until(() => expect(laptop.ledger()).toEqual(["wait"]));
    running.child.kill("SIGKILL");
    expect(await waiting).toMatch(/connection to its computer broke.*unknown/);
  });

  test("keeps grants while the command is the same, and gives way to a newer connection", async (context) => {
    const laptop = await computer(context);
    const { user } = laptop;
    const grants = async () => (await user.ok("GET", "/api/grants")).grants;
    const first = await laptop.connect();
    await user.use("desk__send", {});
    await user.approve("always");

    await laptop.connect();
    expect(await first.ended).toMatchObject({ code: 1, stderr: expect.stringContaining("took this name") });
    expect(await grants()).toHaveLength(1);
    const desktop = await (await computer(context, user)).connect(undefined, "desktop");
    expect(desktop.stdout).toContain('The computer "laptop" offers a server of this name');

    const last = await laptop.connect({ desk: { ...LEDGER, args: [...LEDGER.args, "--other"] } });
    expect(await grants()).toEqual([]);
    await user.ok("DELETE", `/api/keys/${laptop.key.id}`);
    expect(await last.ended).toMatchObject({ code: 3, stderr: expect.stringContaining("revoked") });
    expect(last.stdout).not.toContain("Connecting again");
    await user.ok("DELETE", "/api/computers/laptop");
    expect(await user.servers()).toEqual([]);
  });

  test("shows in the web app, where the computer can be removed", async (context) => {
    const browser = await launchBrowser();
    context.onTestFinished(() => browser.close());
    const { page, button, signUp, input } = await visit(browser, dormouse.url);
    await signUp();
    await input.waitFor();
    const { token } = await page.evaluate("fetch('/api/auth/token').then((answer) => answer.json())");
    const running = await (await computer(context, dormouse.as(token))).connect();

    await page.goto(`${dormouse.url}/#page=tools`);
    await page.getByText("On your computer laptop").waitFor();
    await button("Actions for desk").click();
    await page.getByRole("menuitem", { name: "Remove laptop" }).click();
    await button("Remove").click();
    await page.getByText("No servers").waitFor();
    expect(await running.ended).toMatchObject({ code: 1, stderr: expect.stringContaining("was removed") });
  });

  test("reads the file as editors save it, and names what is wrong with one", async (context) => {
    const { cli, save } = await computer(context);
    const read = (text) => {
      save(text);
      return cli.run(["connect", "mcp.json", "--dry-run", "--json"], { PLACE: "/srv" });
    };
    const lines = [
      "\ufeff{ // Mine",
      '"servers": { "@acme/notes": { "command": "notes", "args": ["${env:PLACE}/a", "${NO:-b}", 80], "env": { "KEY": "hidden" } },',
      '"off": { "command": "x", "env": null, "disabled": true, "autoApprove": [] }, "far": { "url": "https://example.org/mcp" }, } }',
    ];
    const { stdout, stderr } = await read(lines.join("\r\n"));
    expect(JSON.parse(stdout).servers).toMatchObject([
      { name: "acme-notes", args: ["/srv/a", "b", "80"], env: ["KEY"] },
    ]);
    expect(stderr).toMatch(/Ignoring "autoApprove".*"off".*switched off.*"far".*remote/s);

    for (const [servers, fault] of [
      ['\n"a": { "command" "x" }', "Line 2 is not JSON"],
      ['"a": { "command": "x", "args": "y" }', "mcpServers.a.args"],
      ['"a": { "command": "x", "disabled": true, "disabled": false }', "a second time"],
      ['"a": { "command": "x", "exclude_tools": ["y"] }', "excludeTools"],
      ['"a b": { "command": "x" }, "a-b": { "command": "x" }', "both be called a-b"],
      ['"a": { "command": "${UNSET}" }', "${UNSET}, which is not set"],
    ])
      expect(await read(`{ "mcpServers": { ${servers} } }`)).toMatchObject({
        code: 2,
        stdout: expect.stringContaining(fault),
      });
  });
});
