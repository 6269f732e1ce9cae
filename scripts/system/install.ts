import { spawnSync } from "node:child_process";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "./children.ts";
import { withLock } from "./lock.ts";
import { cache } from "./paths.ts";
import { findProgram } from "./programs.ts";

/**
 * The cached directory of a tool, filled by `install` the first time. Conda and Python environments
 * cannot be renamed into place, so a marker written last tells a finished one from an interrupted one.
 */
export async function installOnce(
  name: string,
  install: (directory: string) => Promise<void>,
): Promise<string> {
  const directory = join(cache, name);
  const marker = join(directory, ".installed");
  if (existsSync(marker)) return directory;
  return withLock(`${directory}.lock`, async () => {
    if (existsSync(marker)) return directory;
    console.log(`Installing ${name} in ${directory}`);
    rmSync(directory, { recursive: true, force: true });
    await install(directory);
    writeFileSync(marker, "");
    return directory;
  });
}

export async function installFromCondaForge(directory: string, packages: string[]): Promise<void> {
  const conda = findProgram("micromamba", "mamba", "conda");
  if (!conda) throw new Error("There is no micromamba, mamba or conda to install it with.");
  const args = ["create", "-y", "-p", directory, "--override-channels", "-c", "conda-forge", ...packages];
  // Installs of different tools share conda's package cache.
  await withLock(join(cache, "conda.lock"), () => run(conda, args));
}

/** The cached virtual environment of a package from PyPI, at the newest patch of a version. */
export function installFromPypi(name: string, distribution: string, version: string): Promise<string> {
  return installOnce(`${name}-${version}`, async (directory) => {
    try {
      if (hasPython()) await run("python3", ["-m", "venv", directory]);
      else await installFromCondaForge(directory, ["python=3.12", "pip"]);
    } catch (cause) {
      const needs = "needs Python 3.10 or newer with venv (python3-venv on Debian). Install it.";
      throw new Error(`${distribution} ${needs}`, { cause });
    }
    try {
      await run(join(directory, "bin/python"), ["-m", "pip", "install", `${distribution}==${version}.*`]);
    } catch (cause) {
      throw new Error(`Could not install ${distribution} from PyPI; pip's output above says why.`, { cause });
    }
  });
}

function hasPython(): boolean {
  const probe = "import sys, venv, ensurepip; sys.exit(sys.version_info < (3, 10))";
  return spawnSync("python3", ["-c", probe]).status === 0;
}
