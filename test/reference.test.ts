// The reference pages are made from the code. After a change, `npm test -- test/reference -u` writes them again.
import { expect, test } from "vitest";
import { z } from "zod";
import { getToolSchema } from "../src/agent/tool.ts";
import { DECLARED_SETTINGS } from "../src/platform/settings.ts";
import { webSearch } from "../src/plugins/web/search.ts";
import "../src/index.ts";

const pages = import.meta.glob("../docs/reference/{settings,commands,tools}.md", {
  query: "?raw",
  import: "default",
});
const sources = import.meta.glob("../src/**/*.ts", { query: "?raw", import: "default", eager: true });
const modules = import.meta.glob("../src/**/*.ts");

async function exportsOf(isWanted) {
  const paths = Object.keys(sources).filter((path) => isWanted(path, sources[path]));
  const loaded = await Promise.all(paths.map((path) => modules[path]()));
  return loaded.flatMap(Object.values).flat();
}

const plugins = await exportsOf((path) => path.endsWith("/plugin.ts"));
const byName = (things) =>
  [...new Map(things.map((thing) => [thing.name, thing])).values()].sort((a, b) =>
    a.name.localeCompare(b.name),
  );
const code = (text) => `\`${text}\``;
const plain = (text) => text.replaceAll("<", "&lt;");

/** Aligned as Biome would have it. */
function table(...rows) {
  const cells = rows.map((row) => row.map((cell) => cell.replaceAll("|", "\\|").replace(/\s+/g, " ")));
  const widths = rows[0].map((_, n) => Math.max(...cells.map((row) => row[n].length)));
  const rule = widths.map((width) => "-".repeat(width));
  return cells
    .toSpliced(1, 0, rule)
    .map((row) => `| ${row.map((cell, n) => cell.padEnd(widths[n])).join(" | ")} |`)
    .join("\n");
}

async function expectPage(name, generated) {
  const path = `../docs/reference/${name}.md`;
  const page = await pages[path]();
  const filled = page.replace(/(?<=<!-- generated -->\n).*?(?=<!-- end -->)/s, () => `\n${generated}\n\n`);
  expect(filled).toContain(generated);
  await expect(filled).toMatchFileSnapshot(path);
}

test("the page of settings holds each that the Worker reads, with its default", async () => {
  const all = DECLARED_SETTINGS.flatMap(Object.entries);
  const described = all.filter(([, schema]) => schema.description);
  expect(new Set(described.map(([name]) => name))).toEqual(new Set(all.map(([name]) => name)));
  const defaultOf = (schema) => {
    const { success, data } = z.safeParse(schema, undefined);
    return !success ? "required" : `${data ?? ""}` && code(data);
  };
  const groupOf = ([name]) => name.split("_")[0];
  const rows = described
    .toSorted((a, b) => groupOf(a).localeCompare(groupOf(b)))
    .map(([name, schema]) => [code(name), defaultOf(schema), schema.description]);
  await expectPage("settings", table(["Name", "Default", "Meaning"], ...rows));
});

test("the page of commands holds each of the table's", async () => {
  const rows = byName(plugins.flatMap((plugin) => plugin.commands ?? [])).map(
    ({ name, usage, summary, access }) => [code([name, usage].join(" ").trim()), plain(summary), access],
  );
  await expectPage("commands", table(["Command", "Does", "Access"], ...rows));
});

test("the page of tools holds each built-in one", async () => {
  const exported = await exportsOf((_, source) => /\b(tool\(|ActorTool\b)/.test(source));
  const tools = byName(
    [...plugins.flatMap((plugin) => plugin.tools ?? plugin.sendTool ?? []), ...exported, webSearch()].filter(
      (thing) => thing?.parameters && thing.run,
    ),
  );
  const unexported = Object.values(sources).flatMap((source) => source.match(/^const \w+ = tool\(/gm) ?? []);
  expect(unexported, "Export each tool, so that the page can list it").toEqual([]);
  const rows = tools.map((tool) => {
    const { properties = {}, required = [] } = getToolSchema(tool);
    const names = Object.keys(properties).map((name) => (required.includes(name) ? name : `${name}?`));
    const effect = `${tool.effect ?? "external"}${tool.shared ? ", shared" : ""}`;
    return [code(tool.name), effect, names.map(code).join(", "), plain(tool.description)];
  });
  await expectPage("tools", table(["Tool", "Effect", "Arguments", "Description"], ...rows));
});
