import { globSync, readFileSync } from "node:fs";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";

const UNITS = { KB: 2 ** 10, MB: 2 ** 20 };
const ROW = /^\|.*\| ([\d,.]+)(?: (KB|MB))?[^|]*\| \[`([\w.]+)`\]\(\.\.\/\.\.\/(.+)\) *\|$/;

/** Messages name these too, but they bound nothing that a user brings, or only repeat a row. */
const UNLISTED = [
  "MAX_REACHED",
  "MAX_DESCRIPTION_LENGTH",
  "MAX_NAME_LENGTH",
  "MAX_PASSAGE_LENGTH",
  "MAX_PROSE_LENGTH",
  "MAX_ANSWER_BYTES",
  "MAX_COPIES",
  "MAX_PROBLEMS",
  "MAX_DIAGNOSTICS",
  "MAX_FAULTS",
  "MAX_FILES",
  "MAX_KEPT",
  "MAX_MATCHES",
  "MAX_NEW",
  "MAX_RESOLVES",
];

const lines = readFileSync("docs/reference/limits.md", "utf8").split("\n");
const rows = lines
  .filter((line) => /^\| (?!What {2}|What \||--|\*\*)/.test(line))
  .map((line) => {
    const [, figure, unit, name, file] = ROW.exec(line) ?? expect.fail(`Not a row of the table: ${line}`);
    return { name, file, stated: Number(figure.replaceAll(",", "")) * (UNITS[unit] ?? 1) };
  });

/** Of `NAME`, `NAME.key`, or a schema's default or maximum. */
function valueIn(source, name) {
  const after = (text, part) => text.split(new RegExp(`\\b${part}(?:: \\w+ =| =|:) `))[1] ?? "";
  const rest = name.split(".").reduce(after, source);
  const [line] = rest.split(/[,;]\n/);
  const [, expression] =
    /\.default\((.+?)\)/.exec(line) ?? /\.max\((.+?)\)/.exec(line) ?? /([^;,}]+)/.exec(line);
  return runInNewContext(expression, { ...UNITS });
}

test("every figure in docs/reference/limits.md is the code's", () => {
  const inCode = rows.map((row) => ({ ...row, stated: valueIn(readFileSync(row.file, "utf8"), row.name) }));
  expect(rows).toEqual(inCode);
});

test("docs/reference/limits.md has every limit that a message names", () => {
  const named = globSync("src/**/*.ts").flatMap(
    (file) => readFileSync(file, "utf8").match(/(?<=\$\{)MAX_\w+/g) ?? [],
  );
  expect(named).toContain("MAX_MESSAGE_LENGTH");
  const known = [...rows.map(({ name }) => name), ...UNLISTED];
  expect([...new Set(named)].filter((name) => !known.includes(name))).toEqual([]);
});
