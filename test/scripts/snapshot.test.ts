import { appendFileSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, test, vi } from "vitest";
import { rewriteDatabases } from "../../scripts/hosting/rewrite.ts";
import { snapshot } from "../../scripts/hosting/snapshot.ts";
import { temporaryDirectory } from "./checkout.ts";

const copying = vi.hoisted(() => ({}));
vi.mock("node:fs", async (original) => {
  const fs = await original();
  return {
    ...fs,
    copyFileSync(from, ...rest) {
      fs.copyFileSync(from, ...rest);
      copying.after?.(from);
    },
  };
});

test("a copy fails if a server that cannot be paused writes meanwhile", () => {
  const [live, quiet, busy] = ["live", "quiet", "busy"].map((name) => join(temporaryDirectory(), name));
  mkdirSync(live);
  appendFileSync(join(live, "a.sqlite"), "first");
  snapshot(live, quiet, undefined);
  expect(readFileSync(join(quiet, "a.sqlite"), "utf8")).toBe("first");

  copying.after = (file) => appendFileSync(file, " second");
  expect(() => snapshot(live, busy, undefined)).toThrow(/cannot be paused/);
});

test("a rewritten database drops the erased words that its search index had not merged away", () => {
  const file = join(temporaryDirectory(), "a.sqlite");
  const db = new DatabaseSync(file);
  db.exec(`CREATE VIRTUAL TABLE words USING fts5(text, content='', contentless_delete=1);
    INSERT INTO words (rowid, text) VALUES (1, 'quokkaberry'), (2, 'gnome');
    INSERT INTO words (rowid, text) VALUES (3, 'zebra');
    DELETE FROM words WHERE rowid = 1;
    VACUUM`);
  db.close();
  expect(readFileSync(file).includes("quokkaberry")).toBe(true);

  rewriteDatabases(join(file, ".."));
  expect(["quokkaberry", "gnome"].map((word) => readFileSync(file).includes(word))).toEqual([false, true]);
});
