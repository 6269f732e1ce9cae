import { globSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

const source = (name) => readFileSync(`dist/worker/${name}`, "utf8");
const atStart = new Set(["index.js"]);
for (const name of atStart)
  for (const [, imported] of source(name).matchAll(/(?:from|import) ?"\.\/([\w.-]+\.js)"/g))
    atStart.add(imported);

test.each([
  ["grammy", "sendMediaGroup"],
  ["Telegram's updates", "callback_query"],
  ["mediabunny", "OggDemuxer"],
  ["the voice providers", "mip_opt_out"],
  ["PDF.js", "charsToGlyphs"],
  ["better-auth", "BETTER_AUTH_SECRET"],
  ["the OpenAI SDK", "X-Stainless-Retry-Count"],
  ["the Matrix crypto library", "OlmMachine.prototype"],
])("a start loads nothing of %s", (_name, mark) => {
  const holders = globSync("*.js", { cwd: "dist/worker" }).filter((name) => source(name).includes(mark));
  expect(holders).not.toEqual([]);
  expect(holders.filter((name) => atStart.has(name))).toEqual([]);
});

test("a start loads the entry, the libraries, Dormouse's own code and the bundler's few helpers", () => {
  expect([...atStart].map((name) => name.match(/^[a-z]+/)[0]).sort()).toEqual([
    "index",
    "libraries",
    "rolldown",
    "start",
  ]);
});

// The bundler cannot escape what is inside a tagged template, such as String.raw.
test("what a start loads is ASCII, which V8 holds at one byte a character", () => {
  const wide = [...atStart].flatMap((name) => source(name).match(/.{0,40}\P{ASCII}.{0,40}/gu) ?? []);
  expect(wide).toEqual([]);
});
