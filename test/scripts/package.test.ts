import { execFile, spawn } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { root } from "../../scripts/system/paths.ts";
import { sendSignal } from "../../scripts/system/process-tree.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { serve } from "../support/serve.ts";
import { temporaryDirectory } from "./checkout.ts";

const exec = promisify(execFile);
const PASSWORD = "a long enough password";

/** As in a terminal: `npm test` leaves variables behind that name the checkout. */
const shell = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config_(registry|cache|userconfig))|INIT_CWD|MODEL_|NODE_ENV)/.test(name),
  ),
);

async function install(source) {
  const prefix = temporaryDirectory();
  const quietly = ["--prefer-offline", "--no-audit", "--no-fund", "--no-update-notifier"];
  await exec("npm", ["install", "--prefix", prefix, ...quietly, source], { cwd: prefix, env: shell });
  return prefix;
}

/** Starts the installed service in a new home, and goes from an invitation to an answer. */
async function useInstalled(prefix) {
  const home = temporaryDirectory();
  const bin = join(prefix, "node_modules/.bin/dormouse");
  const options = { cwd: home, env: { HOME: home, PATH: `${dirname(process.execPath)}:/usr/bin:/bin` } };
  const dormouse = async (args, input = "") => {
    const running = exec(bin, args, options);
    running.child.stdin.end(input);
    return (await running).stdout;
  };
  const model = await serve(scriptedModel().fetch);
  onTestFinished(model.stop);

  const settings = [
    `MODEL_BASE_URL:${model.url}/v1`,
    "MODEL_API_KEY:key",
    "MODEL_MAIN:scripted",
    "MODEL_CHEAP:cheap",
  ];
  const args = ["start", "--port", "0", ...settings.flatMap((setting) => ["--var", setting])];
  const service = spawn(bin, args, { ...options, detached: true });
  onTestFinished(() => void sendSignal(-service.pid, "SIGKILL"));
  let output = "";
  const listenTo = ({ stdout, stderr }) => {
    for (const stream of [stdout, stderr]) stream.on("data", (text) => (output += text));
  };
  listenTo(service);
  await expect.poll(() => output).toContain("Dormouse is running");
  const [, url] = /Open (\S+)/.exec(output);
  expect(existsSync(join(home, ".local/share/dormouse/settings.env"))).toBe(true);
  expect(await (await fetch(url)).text()).toContain("<title>Dormouse");

  const [, invitation] = /invitation=(\w+)/.exec(await dormouse(["invite", "--url", url]));
  const form = { email: "someone@example.org", password: PASSWORD, invitation };
  const headers = { "Content-Type": "application/json" };
  await fetch(`${url}/api/auth/sign-up/email`, { method: "POST", headers, body: JSON.stringify(form) });
  await dormouse(["login", "--url", url, "--email", form.email], PASSWORD);
  expect(await dormouse(["chat", "Hello"])).toContain("Echo: Hello");
  expect(await dormouse(["chat", "use guide_read {}"])).toContain("What Dormouse can do");

  const everything = { command: resolve("node_modules/.bin/mcp-server-everything") };
  writeFileSync(join(home, "mcp.json"), JSON.stringify({ mcpServers: { everything } }));
  const connect = spawn(bin, ["connect", "mcp.json"], options);
  onTestFinished(() => void connect.kill());
  listenTo(connect);
  await expect.poll(() => output).toContain("everything: offering");
  await dormouse(["backup", "saved.tar.gz"]);
  expect(await dormouse(["restore", "saved.tar.gz", "--data", "copy"])).toContain("Restored");
}

test("the package needs only the workerd that the tests run on", () => {
  const read = (path) => JSON.parse(readFileSync(join(root, path), "utf8"));
  // Whatever else the code imports is bundled, and belongs under devDependencies.
  expect(read("package.json").dependencies).toEqual({
    workerd: read("node_modules/wrangler/package.json").dependencies.workerd,
  });
});

test("installed from `npm pack`, it runs the service and talks to it", { timeout: 300_000 }, async () => {
  const folder = temporaryDirectory();
  await exec("npm", ["pack", "--pack-destination", folder], { cwd: root, env: shell });
  await useInstalled(await install(join(folder, readdirSync(folder)[0])));
});

test("installed from a git URL, it builds itself and does the same", { timeout: 900_000 }, async () => {
  const repository = join(temporaryDirectory(), "dormouse.git");
  mkdirSync(repository);
  // The files as they are now, committed elsewhere, so that the checkout's own history is not touched.
  const git = (...args) =>
    exec("git", ["--git-dir", repository, "--work-tree", root, ...args], { cwd: root });
  await exec("git", ["init", "--bare", repository]);
  await git("add", "--all");
  await git(
    "-c",
    "user.name=Test",
    "-c",
    "user.email=test@example.org",
    "commit",
    "--no-gpg-sign",
    "--message",
    "All",
  );
  await useInstalled(await install(`git+file://${repository}`));
});
