// What can be known about a deployment to Cloudflare before anything is uploaded.
import { spawnSync } from "node:child_process";
import { globSync, statSync } from "node:fs";
import { isIP } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { reasonToBlockUrl } from "../../src/platform/net/private-address.ts";
import { packageCommand, root } from "../system/paths.ts";
import { scratchFolder } from "../system/scratch.ts";
import type { Settings } from "../worker/dev-vars.ts";
import { warningsAt } from "../worker/health.ts";
import { WRANGLER_ENV } from "../worker/wrangler.ts";
import { dataIn } from "./data.ts";
import { ownOrigins, startWorkerd } from "./workerd.ts";

export const MAX_BUNDLE_BYTES = 63.9 * 2 ** 20;
const MAX_SETTING_BYTES = 5000;

export function bundleBytes(): number {
  const cwd = join(root, "dist/worker");
  return globSync("*.{js,wasm}", { cwd }).reduce((sum, file) => sum + statSync(join(cwd, file)).size, 0);
}

/** Starts the Worker locally to have it validate its settings. It calls none of the URLs in them. */
export async function checkWorkerSettings(settings: Settings): Promise<string[]> {
  const data = dataIn(scratchFolder(join(tmpdir(), "dormouse-")));
  const workerd = await startWorkerd({ data, address: "127.0.0.1:0", settings, proxies: 0 });
  const warnings = await warningsAt(`http://127.0.0.1:${workerd.port}`).finally(workerd.stop);
  const long = Object.keys(settings).filter(
    (name) => Buffer.byteLength(settings[name] ?? "") > MAX_SETTING_BYTES,
  );
  return [
    ...warnings,
    ...ownOrigins(settings).flatMap(checkReachable),
    ...long.map((name) => `The setting ${name} is over Cloudflare's limit of 5 KB.`),
  ];
}

function checkReachable(origin: string): string[] {
  const { hostname } = new URL(origin);
  if (reasonToBlockUrl(new URL(`https://${hostname}`), []))
    return [`Cloudflare cannot reach ${origin}, which is a private address.`];
  return isIP(hostname.replace(/^\[|\]$/g, ""))
    ? [`Cloudflare cannot reach ${origin}: a Worker connects to names only. Give the address one in DNS.`]
    : [];
}

/** The names of the deployed Worker's secrets. None if it has not been deployed. */
export function deployedSettings(): string[] {
  const { status, stdout, stderr } = spawnSync(
    packageCommand("wrangler"),
    ["secret", "list", "--format", "json"],
    {
      cwd: root,
      encoding: "utf8",
      env: { ...process.env, ...WRANGLER_ENV },
    },
  );
  if (status === 0) return Array.from(stdout.matchAll(/"name": "(\w+)"/g), ([, name = ""]) => name);
  if (/Worker ".*" not found/.test(stderr)) return [];
  throw new Error(
    `Cloudflare could not be asked. Run \`npx wrangler login\`, or set CLOUDFLARE_API_TOKEN.\n${stderr.trim()}`,
  );
}
