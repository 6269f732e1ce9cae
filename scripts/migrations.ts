import { execFileSync } from "node:child_process";
import { globSync, readFileSync, writeFileSync } from "node:fs";

const TABLES = {
  actor:
    "{src/{cortex,cortex/search,actor,actor/*,appservice/!(room),plugins/*,intent/*}/tables.ts,src/actor/agenda-table.ts}",
  room: "{src/appservice/room/tables.ts,src/actor/agenda-table.ts}",
  accounts: "{src/router/accounts/tables.ts,src/actor/idempotency/tables.ts,src/actor/agenda-table.ts}",
};

const [object = "", ...options] = process.argv.slice(2);
if (!Object.hasOwn(TABLES, object)) {
  console.error(
    `Usage: npm run migrations -- <${Object.keys(TABLES).join("|")}> --name <what-changed> [--custom]`,
  );
  process.exit(2);
}

const schema = TABLES[object as keyof typeof TABLES];
const files = (): string[] => globSync(`migrations/${object}/*.sql`);
const earlier = new Set(files());
execFileSync(
  "npx",
  [
    "drizzle-kit",
    "generate",
    "--dialect=sqlite",
    "--driver=durable-sqlite",
    `--schema=${schema}`,
    `--out=migrations/${object}`,
    ...options,
  ],
  { stdio: "inherit" },
);

// A table with any key but an integer keeps that key in a second, billed, index unless it is WITHOUT ROWID.
for (const file of files().filter((name) => !earlier.has(name))) {
  const statements = readFileSync(file, "utf8").replace(/^CREATE TABLE .*?^\);/gms, (table) =>
    table.includes("integer PRIMARY KEY") ? table : table.replace(/;$/, " WITHOUT ROWID;"),
  );
  writeFileSync(file, statements);
}
