import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startDormouse } from "../../../support/dormouse.ts";
import { call } from "../../../support/scripted-model.ts";

let dormouse;
beforeAll(async () => {
  dormouse = await startDormouse();
});
afterAll(() => dormouse.stop());

const runAs = async (user, code, input?) =>
  (await user.use("run_code", { code, input })).replace("Tool said: ", "");
const run = async (code, input?) => runAs(await dormouse.newUser(), code, input);

describe("a program", () => {
  test.each([
    ["6 * 7", "Value: 42"],
    ["new Date(0).toLocaleDateString('en', { timeZone: 'UTC' })", "Value: 01/01/1970"],
    ["const n = await Promise.resolve(6);\nreturn n * 7; // done", "Value: 42"],
    ["const n = await 6; ({ n })", 'Value: {"n":6}'],
    ["(async () => 'later')()", "Value: later"],
    [
      "console.log('é 🐭', [1], null); console.error(2n ** 70n)",
      "Value: undefined\nConsole:\né 🐭 [1] null\n1180591620717411303424",
    ],
    ["[new Map([[1, 2n]]), new Set('a'), NaN]", 'Value: [[[1,"2"]],["a"],"NaN"]'],
    ["const a = {}; a.a = a; a", "Value: [An object that cannot be shown: circular reference]"],
    ["let sum = 0; for (let i = 0; i < 1e6; i++) sum += i; sum", "Value: 499999500000"],
    ["const depth = (n) => n && 1 + depth(n - 1); depth(1000)", "Value: 1000"],
  ])("%j gives its value and its console", async (code, result) => {
    expect(await run(code)).toBe(result);
  });

  test("gets its input, as JSON or as the value itself", async () => {
    expect(await run("input.a.length", '{"a": [1, 2]}')).toBe("Value: 2");
    expect(await run("input.a", { a: '`$1` "\\' })).toBe('Value: `$1` "\\');
    expect(await run("input", "{a:")).toMatch(/must be valid JSON\s+→ at input/);
  });

  test.each([
    ["1;\nlet = = 2", /^Error: SyntaxError: .* \(line 2\)$/],
    ["function f(x) {\n  return x.y;\n}\nf()", /^Error: TypeError: .* \(line 2, from line 4\)$/],
    [
      "console.log('so far');\nif (0) return;\nthrow new Error('no')",
      /^Error: Error: no \(line 3.*\)\nConsole:\nso far$/,
    ],
    ["new Date(0).toLocaleTimeString('en', { timeZone: 'Asia/Tokyo' })", /no time zones here.*\(line 1\)$/],
    ["throw 'plain'", /^Error: plain$/],
    ["await new Promise(() => {})", /a promise that nothing will resolve/],
  ])("%j fails with the cause and the line", async (code, error) => {
    expect(await run(code)).toMatch(error);
  });

  test("reaches nothing of the host, and nothing of the program before it", async () => {
    const user = await dormouse.newUser();
    await runAs(user, "globalThis.left = 1; Object.prototype.also = 1");
    const names = "fetch, WebSocket, process, require, setTimeout, WebAssembly, std, os, left, also".split(
      ", ",
    );
    const probe = "input.filter((name) => name in console.log.constructor('return globalThis')())";
    expect(await runAs(user, probe, [...names, "JSON"])).toBe('Value: ["JSON"]');
    expect(await runAs(user, "await import('cloudflare:workers')")).toMatch(
      /^Error: .*could not load module/,
    );
  });
});

describe("a runaway program ends with the cause, and the account goes on working", () => {
  const TIME = "It ran out of time";
  const MEMORY = "It ran out of memory. The limit is 32 MB.";
  test.each([
    ["for (;;) try { for (;;); } catch {}", TIME],
    ["const again = () => { Promise.resolve().then(again) }; again()", TIME],
    ["({ toJSON() { for (;;); } })", TIME],
    ["for (;;) console.log('')", TIME],
    ["for (;;) new Date().toString()", TIME],
    ["/(a+)+$/.test('a'.repeat(60) + 'b')", TIME],
    ["Array.prototype.lastIndexOf.call({ length: 2 ** 53 - 1 }, 1)", TIME],
    ["'a'.repeat(2e6).indexOf('a'.repeat(1e6) + 'b')", TIME],
    ["const bytes = new Uint8Array(1e7); for (;;) bytes.copyWithin(1, 0)", TIME],
    ["for (;;) (7n ** 300000n).toString()", TIME],
    ["const kept = []; for (;;) kept.push(new Uint8Array(1e6))", MEMORY],
    ["let list; for (;;) list = { list }", MEMORY],
    ["'x'.repeat(2 ** 29)", MEMORY],
    ["const down = () => 1 + down(); down()", "stack overflow"],
    ["JSON.parse('['.repeat(1e6))", "stack overflow"],
    ["eval('('.repeat(1e5))", "stack overflow"],
  ])("%s", async (code, cause) => {
    const user = await dormouse.newUser();
    const result = await runAs(user, code);
    expect(result).toMatch(/^Error: /);
    expect(result.toLowerCase()).toContain(cause.toLowerCase());
    expect(await runAs(user, "1 + 1")).toBe("Value: 2");
  });

  test("what it printed before it was stopped is kept", async () => {
    expect(await run("console.log('started'); for (;;);")).toMatch(/stopped\.\nConsole:\nstarted$/);
  });

  test.each(["for (let i = 0; i < 1e4; i++) console.log('x'.repeat(99))", "'x'.repeat(5e6)"])(
    "the output of %s is cut off",
    async (code) => {
      expect(await run(code)).toMatch(/the first \d+ of 500\d\d characters/);
    },
  );

  test("an account that keeps the thread busy has to wait, and others do not", async () => {
    dormouse.model.on("hog", ({ results }) =>
      results.length > 0
        ? [results.join("\n")]
        : Array.from({ length: 12 }, (_, n) => call("run_code", { code: `for (;;) ${n}` })),
    );
    const { text } = await (await dormouse.newUser()).ask("hog");
    expect(text).toMatch(/^(Error: It ran out of time.*\n){3}/);
    expect(text).toMatch(/More can run in \d+ seconds/);
    expect(await run("1 + 1")).toBe("Value: 2");
  });
});
