// Installs the npm packages if they are missing or out of date, so neither it nor its imports may use one.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { command } from "./system/command.ts";
import { withLock } from "./system/lock.ts";
import { root } from "./system/paths.ts";

type Packages = Record<string, { version?: string; optional?: boolean }>;

command(async () => {
  if (areInstalled()) return;
  await withLock(join(root, ".cache/packages.lock"), async () => {
    if (areInstalled()) return;
    console.log("Installing the npm packages");
    const args = ["ci", "--include=dev", "--no-audit", "--no-fund", "--no-update-notifier"];
    const [status, signal] = await once(spawn("npm", args, { cwd: root, stdio: "inherit" }), "exit");
    if (status !== 0) throw new Error(`npm failed with status ${status ?? signal}.`);
  });
});

/** npm lists what it installed as its last act, so this trusts a manual install and no interrupted one. */
function areInstalled(): boolean {
  const installed = packagesIn("node_modules/.package-lock.json");
  return Object.entries(packagesIn("package-lock.json")).every(
    ([path, { version, optional }]) => path === "" || optional || installed[path]?.version === version,
  );
}

function packagesIn(lockfile: string): Packages {
  const path = join(root, lockfile);
  return existsSync(path) ? (JSON.parse(readFileSync(path, "utf8")) as { packages: Packages }).packages : {};
}
