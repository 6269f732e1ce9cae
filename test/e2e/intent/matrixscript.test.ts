import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { commandLine } from "../../support/cli.ts";
import { startDormouse } from "../../support/dormouse.ts";
import { withFiles } from "../../support/files.ts";
import { SEND_NOTE } from "../../support/skills.ts";

const BROKEN = SEND_NOTE.replace("default=warm", "default=cold").replace("@1.4.0", "");
const SAVED_ON_WINDOWS = `\ufeff${SEND_NOTE.replaceAll("\n", "  \r\n\r\n")}`;

let dormouse;
beforeAll(async () => {
  dormouse = await startDormouse();
});
afterAll(() => dormouse.stop());

const newUser = async () => withFiles(await dormouse.newUser(), dormouse.url);
const compile = async (source) => (await newUser()).request("POST", "/api/skills/compile", { source });

test("the API gives a skill's hash, however the file was saved", async () => {
  const { status, body } = await compile(SEND_NOTE);
  expect([status, body.hash]).toEqual([200, expect.stringMatching(/^[\da-f]{64}$/)]);
  expect((await compile(SAVED_ON_WINDOWS)).body.hash).toBe(body.hash);
});

test("the API names the line and the rule of every error", async () => {
  const { status, body } = await compile(BROKEN);
  expect(status).toBe(400);
  expect(body.error.message.split("\n")).toEqual([
    'line 17, column 11, rule V3: "cold" is not a member of the slot\'s enum. Write one of warm, formal.',
    expect.stringMatching(/^line 26, column 1, rule V10: /),
  ]);
  expect((await compile("")).body.error.message).toContain("line 1, column 1, rule V1");
  expect((await compile("#".repeat(300_000))).body.error.message).toContain("at most 256 KB");
});

test("the manual's example compiles", async () => {
  const [, example] = /```mtx\n(.*?)```/s.exec(readFileSync("docs/reference/matrixscript.md", "utf8"));
  expect((await compile(example)).body).toMatchObject({ id: "send-note" });
});

test("the command line checks and prints skills with no server, and agrees with it", async (context) => {
  const { home, run, shell } = commandLine(context, {});
  const { hash } = (await compile(SEND_NOTE)).body;
  mkdirSync(join(home, "note"));
  writeFileSync(join(home, "note/SKILL.mtx"), SAVED_ON_WINDOWS);
  writeFileSync(join(home, "broken.mtx"), BROKEN);
  writeFileSync(join(home, "latin.mtx"), SEND_NOTE, "latin1");

  const valid = { stdout: `send-note@1.2.0 is valid. Its hash is ${hash}.\n` };
  expect(await shell("dormouse skill print note | dormouse skill check -")).toMatchObject({
    code: 0,
    ...valid,
  });
  expect(await run(["skill", "check", "broken.mtx", "note"])).toMatchObject({
    ...valid,
    code: 1,
    stderr: expect.stringMatching(/^broken.mtx: line 17, column 11, rule V3.*\nbroken.mtx: line 26/),
  });
  const { stdout } = await run(["skill", "check", "--json", "broken.mtx"]);
  expect(JSON.parse(stdout).errors).toMatchObject([{ line: 17, rule: "V3" }, { rule: "V10" }]);
  expect(await run(["skill", "check", "latin.mtx"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("UTF-8"),
  });
});

test("a user's files join the built-in skills or replace them, and broken ones are listed with the cause", async () => {
  const user = await newUser();
  await user.upload("skills/a/SKILL.mtx", SAVED_ON_WINDOWS);
  await user.upload("skills/b/SKILL.mtx", SEND_NOTE);
  await user.upload("skills/c/SKILL.mtx", BROKEN);
  await user.upload("skills/mine.mtx", SEND_NOTE.replace("send-note", "weekly-review"));
  const { skills, failed } = await user.ok("GET", "/api/plan-skills");
  expect(Object.fromEntries(skills.map(({ id, origin }) => [id, origin]))).toEqual({
    "send-note": "skills/a/SKILL.mtx",
    "weekly-review": "skills/mine.mtx",
    "research-brief": "built-in",
    "page-monitor": "built-in",
    "prepare-reminder": "built-in",
    "compare-options": "built-in",
    general: "built-in",
  });
  expect(failed).toEqual([
    { path: "skills/b/SKILL.mtx", cause: expect.stringContaining("same id") },
    { path: "skills/c/SKILL.mtx", cause: expect.stringContaining("rule V3") },
  ]);
  expect((await user.ok("GET", "/api/skills")).failed).toEqual([]);

  await user.upload("skills/c/SKILL.mtx", SEND_NOTE.replace("send-note", "mended"));
  expect((await user.ok("GET", "/api/plan-skills")).skills.map(({ id }) => id)).toContain("mended");
  expect((await (await newUser()).ok("GET", "/api/plan-skills")).skills).toHaveLength(6);
});
