import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { defaultData } from "../system/paths.ts";

/** The folder of a self-hosted Dormouse. */
export interface Data {
  folder: string;
  settings: string;
  /** One SQLite file for each object. */
  objects: string;
  /** A restore leaves this file empty, and the next start writes the time into it. */
  restored: string;
  /** This folder and its contents are recreated at each start. */
  run: string;
  config: string;
  pid: string;
}

export const DATA_USAGE = `  --data      The folder of its settings and databases (default: ${defaultData})`;

/** npm runs a script in the checkout, so resolve a typed path against the directory that the user was in. */
export function typedPath(path: string): string {
  return resolve(process.env.INIT_CWD ?? "", path);
}

export function dataIn(given: string | undefined): Data {
  const path = given === undefined ? defaultData : typedPath(given);
  const folder = existsSync(path) ? realpathSync(path) : path;
  const run = join(folder, "run");
  return {
    folder,
    settings: join(folder, "settings.env"),
    objects: join(folder, "objects"),
    restored: join(folder, "restored-at"),
    run,
    config: join(run, "config.capnp"),
    pid: join(run, "workerd.pid"),
  };
}

/** Records the time of the first start after a restore, since the old server may have kept running until then. */
export function stampRestore({ restored }: Data): { RESTORED_AT?: string } {
  if (!existsSync(restored)) return {};
  if (!readFileSync(restored, "utf8")) writeFileSync(restored, new Date().toISOString(), { flush: true });
  return { RESTORED_AT: readFileSync(restored, "utf8").trim() };
}

/** The workerd that serves this folder. After a crash, the id on file may belong to any other process. */
export function servingProcess({ pid }: Data): number | undefined {
  if (!existsSync(pid)) return undefined;
  const id = readFileSync(pid, "utf8");
  const { stdout, error } = spawnSync("ps", ["-ww", "-o", "args=", "-p", id], { encoding: "utf8" });
  if (error) throw new Error("`ps` is needed to tell whether Dormouse is running.", { cause: error });
  const config = /workerd serve .*--control-fd=3 (.*)/.exec(stdout)?.[1];
  return config && resolve(config, "../workerd.pid") === pid ? Number(id) : undefined;
}
