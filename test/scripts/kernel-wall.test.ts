import { spawnSync } from "node:child_process";
import { cpSync, globSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";

/** What the project's linter says about files that import the given paths. */
function lint(imports) {
  const cwd = mkdtempSync(join(tmpdir(), "wall-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  for (const file of ["biome.json", ".gitignore"]) cpSync(file, join(cwd, file));
  for (const [file, path] of Object.entries(imports)) {
    mkdirSync(dirname(join(cwd, "src", file)), { recursive: true });
    writeFileSync(join(cwd, "src", file), `export * from "${path}";\n`);
  }
  const { stdout } = spawnSync(resolve("node_modules/.bin/biome"), ["lint", "--reporter=github", "src"], {
    cwd,
    encoding: "utf8",
  });
  return [...stdout.matchAll(/title=\S+\/(\w+),file=\S*?src\/(\S+?),/g)]
    .map(([, rule, file]) => `${file} ${rule}`)
    .sort();
}

test("the linter keeps the kernel wall", () => {
  const allowed = {
    "agent/a.ts": "../cortex/x.ts",
    "actor/a.ts": "../agent/x.ts",
    "cortex/a.ts": "../platform/x.ts",
    "intent/a.ts": "../actor/index.ts",
    "plugins/p/a.ts": "../../platform/formats/zip.ts",
  };
  const forbidden = {
    "actor/b.ts": "../router/x.ts",
    "actor/c.ts": "../plugins/p/x.ts",
    "agent/b.ts": "../actor/x.ts",
    "appservice/b.ts": "../accounts/x.ts",
    "channels/c/b.ts": "../../actor/turn/x.ts",
    "cortex/b.ts": "../agent/x.ts",
    "intent/b.ts": "../plugins/p/x.ts",
    "platform/b.ts": "../cortex/x.ts",
    "plugins/p/b.ts": "../../appservice/x.ts",
    "router/b.ts": "../index.ts",
  };
  expect(lint({ ...allowed, ...forbidden })).toEqual(
    Object.keys(forbidden).map((file) => `${file} noRestrictedImports`),
  );
});

test("the linter forbids import cycles", () => {
  expect(lint({ "actor/a.ts": "./b.ts", "actor/b.ts": "./a.ts" })).toContain("actor/a.ts noImportCycles");
});

test("each folder of the Actor imports only those before it, types included", () => {
  const order = /^## The Actor's folders$([^#]*)/m
    .exec(readFileSync("docs/concepts/architecture.md", "utf8"))[1]
    .match(/(?<=^\| `)\w+/gm);
  const files = globSync("src/actor/*/**/*.ts");
  const rank = (file) => order.indexOf(file.split("/")[2]);
  expect(new Set(files.map((file) => file.split("/")[2]))).toEqual(new Set(order));

  const backwards = files.flatMap((file) =>
    [...readFileSync(file, "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g)]
      .map(([, path]) => join(dirname(file), path))
      .filter((path) => path.startsWith("src/actor/") && (rank(path) < 0 || rank(path) > rank(file)))
      .map((path) => `${file} imports ${path}`),
  );
  expect(backwards).toEqual([]);
});

test("no folder in src holds more than 20 files", () => {
  const folders = Map.groupBy(globSync("src/**/*.*"), (file) => dirname(file));
  expect(folders.size).toBeGreaterThan(20);
  expect([...folders].filter(([, files]) => files.length > 20).map(([folder]) => folder)).toEqual([]);
});
