import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test, vi } from "vitest";
import { temporaryDirectory } from "./checkout.ts";

let cache: string;
let installOnce: typeof import("../../scripts/system/install.ts").installOnce;

beforeEach(async () => {
  cache = temporaryDirectory();
  vi.stubEnv("DORMOUSE_CACHE", cache).resetModules();
  ({ installOnce } = await import("../../scripts/system/install.ts"));
  return () => vi.unstubAllEnvs();
});

function writes(name: string): (directory: string) => Promise<void> {
  return async (directory) => {
    mkdirSync(directory);
    writeFileSync(join(directory, name), "");
  };
}

test("an install that was killed half-way is done again from nothing", async () => {
  await writes("half")(join(cache, "tool"));
  symlinkSync(String(spawnSync("true").pid), join(cache, "tool.lock"));
  expect(readdirSync(await installOnce("tool", writes("whole"))).sort()).toEqual([".installed", "whole"]);
});

test("a tool is installed once, however many ask for it at the same time or later", async () => {
  const install = vi.fn(writes("whole"));
  await Promise.all([installOnce("tool", install), installOnce("tool", install)]);
  await installOnce("tool", install);
  expect(install).toHaveBeenCalledOnce();
});

test("the script that installs the npm packages runs without any", () => {
  const checkout = temporaryDirectory();
  cpSync("scripts", join(checkout, "scripts"), { recursive: true });
  cpSync("package.json", join(checkout, "package.json"));
  const { status, stderr } = spawnSync(process.execPath, ["scripts/packages.ts"], { cwd: checkout });
  expect([status, String(stderr)]).toEqual([0, ""]);
});
