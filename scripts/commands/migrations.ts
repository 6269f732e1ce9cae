import { execFileSync } from "node:child_process";
import { globSync, readFileSync, writeFileSync } from "node:fs";

const AGENDA = "src/platform/scheduler/tables.ts";
const TABLES = {
  actor:
    "src/{platform/*,cortex,cortex/search,actor/*,appservice/!(room),channels/*,plugins/*,intent/*}/tables.ts",
  room: `{src/appservice/room/tables.ts,${AGENDA}}`,
  accounts: `{src/accounts/tables.ts,src/actor/http/tables.ts,${AGENDA}}`,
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
