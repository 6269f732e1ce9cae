import { join } from "node:path";
import { run } from "./system/children.ts";
import { withLock } from "./system/lock.ts";
import { cache } from "./system/paths.ts";
import { findProgram } from "./system/programs.ts";

const CANDIDATES = [
  "chromium",
  "chromium-browser",
  "google-chrome",
  "/Applications/Chromium.app/Contents/MacOS/Chromium",
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

/** The path of a browser for the tests: the CHROMIUM setting, an installed one, or Debian's. */
export async function ensureChromium(): Promise<string> {
  const chosen = process.env.CHROMIUM;
  if (chosen) {
    const path = findProgram(chosen);
    if (!path) throw new Error(`CHROMIUM is "${chosen}", which is not a program.`);
    return path;
  }
  try {
    // The look-up is under the lock too, because apt puts the program in place before it has finished.
    return await withLock(
      join(cache, "chromium.lock"),
      async () => findProgram(...CANDIDATES) ?? installWithApt(),
    );
  } catch (cause) {
    throw new Error("The tests need a browser. Install Chromium or Chrome, or set CHROMIUM to its path.", {
      cause,
    });
  }
}

async function installWithApt(): Promise<string> {
  if (!findProgram("apt-get")) throw new Error("There is no apt-get to install it with.");
  console.log("Installing Chromium with apt-get");
  await aptGet("update");
  await aptGet("install", "-y", "--no-install-recommends", "chromium");
  const path = findProgram(...CANDIDATES);
  if (!path) throw new Error("apt-get put no chromium on PATH.");
  return path;
}

function aptGet(...args: string[]): Promise<void> {
  const line = ["DEBIAN_FRONTEND=noninteractive", "apt-get", "-q", "-o", "DPkg::Lock::Timeout=120", ...args];
  return process.getuid?.() === 0 ? run("env", line) : run("sudo", ["--non-interactive", "env", ...line]);
}
