import { getTableName } from "drizzle-orm";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { listErasers } from "../../src/actor/erasure/erase.ts";
import { buildRegistry } from "../../src/actor/registry.ts";

const plugins = Object.values(
  import.meta.glob(["../../src/**/plugin.ts", "!../../src/actor/**"], { eager: true }),
)
  .flatMap(Object.values)
  .filter(
    (each) =>
      each?.name && (each.on ?? each.http ?? each.tools ?? each.data ?? each.commands ?? each.channels),
  );

/** All that the order of the plugins could decide. */
function listOrders(listed) {
  const registry = buildRegistry(listed);
  const events = [...new Set(plugins.flatMap(({ on = {} }) => Object.keys(on)))];
  const { handlers, http, ...lists } = registry;
  return [...Object.values(lists), ...Object.values(http), listErasers(registry), ...events.map(handlers)];
}

test("shuffling the plugins changes nothing", async () => {
  const usual = listOrders(plugins);
  await fc.assert(
    fc.property(fc.shuffledSubarray(plugins, { minLength: plugins.length }), (shuffled) =>
      listOrders(shuffled).every((list, n) => list.every((item, position) => item === usual[n][position])),
    ),
    { seed: 1, numRuns: 20 },
  );
});

test("the everyday tools come first, and a merge brings conversations before what refers to them", () => {
  const { tools, mergers } = buildRegistry(plugins);
  expect(tools.slice(0, 2).map(({ name }) => name)).toEqual(["remember", "memory_recall"]);
  const names = mergers.map(({ name }) => name);
  const order = ["versions", "files", "conversations", "matrix.seats", "plans", "schedules"];
  expect(names.filter((name) => order.includes(name))).toEqual(order);
});

test("no table has two policies, and no two plugins one name", () => {
  const tables = buildRegistry(plugins).data.flatMap(({ tables = [] }) =>
    tables.map(({ table }) => getTableName(table)),
  );
  expect(tables).toEqual([...new Set(tables)]);
  expect(() => buildRegistry([{ name: "web" }, { name: "web" }])).toThrow('Two plugins are named "web".');
});
