import { writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import {
  bundleBytes,
  checkWorkerSettings,
  deployedSettings,
  MAX_BUNDLE_BYTES,
} from "../hosting/cloudflare.ts";
import { typedPath } from "../hosting/data.ts";
import { newSecrets, openSettings, withSecrets } from "../hosting/settings-file.ts";
import { run } from "../system/children.ts";
import { command } from "../system/command.ts";
import { packageCommand, root } from "../system/paths.ts";
import { scratchFolder } from "../system/scratch.ts";
import { buildAll } from "../worker/builds.ts";
import type { Settings } from "../worker/dev-vars.ts";
import { WRANGLER_ENV } from "../worker/wrangler.ts";

const USAGE = `Usage: npm run deploy -- [options]

Builds Dormouse, checks it and its settings, and uploads both to Cloudflare.

  --dry-run   Stop before the upload. It needs no login
  --settings  The file of settings (default: cloudflare.env)`;

command(async (args) => {
  const { values } = parseArgs({
    args,
    options: { "dry-run": { type: "boolean" }, settings: { type: "string" }, help: { type: "boolean" } },
  });
  if (values.help) return console.log(USAGE);
  const file = values.settings ? typedPath(values.settings) : join(root, "cloudflare.env");
  const given = openSettings(file);
  await buildAll();
  checkSize();

  const trial = { ...newSecrets(), ...given };
  const faults = await checkWorkerSettings(trial);
  if (faults.length > 0)
    throw new Error([`Nothing was deployed. Mend these in ${file}:`, ...faults].join("\n  "));
  if (values["dry-run"]) {
    await upload(trial, ["--dry-run"]);
    return console.log("The build and the settings are fit to deploy.");
  }

  const dropped = deployedSettings().filter((name) => !given[name]);
  if (dropped.includes("AUTH_SECRET") || dropped.includes("ENCRYPTION_KEY")) {
    throw new Error(
      `The deployed Worker has secrets that ${file} lacks, and new ones would sign everyone out and make users' secrets unreadable. Use the file that it was deployed with.`,
    );
  }
  await upload(withSecrets(file, given), []);
  for (const name of dropped)
    console.warn(`Warning: ${name} is still set. To unset it: npx wrangler secret delete ${name}`);
  console.log(`\nTo become its operator: npm run invite -- --operator --settings ${file} --url ADDRESS`);
});

function checkSize(): void {
  const bytes = bundleBytes();
  const size = `The Worker is ${(bytes / 1e6).toFixed(1)} MB`;
  if (bytes > MAX_BUNDLE_BYTES) throw new Error(`${size}, which is over Cloudflare's limit.`);
  console.log(`${size}, which is within Cloudflare's limit.`);
}

/** Every setting goes as a secret, and as JSON: in a .env file wrangler would expand a `$` in a key. */
async function upload(settings: Settings, more: string[]): Promise<void> {
  const secrets = join(scratchFolder(join(tmpdir(), "dormouse-")), "secrets.json");
  writeFileSync(secrets, JSON.stringify(settings));
  await run(packageCommand("wrangler"), ["deploy", "--secrets-file", secrets, ...more], {
    env: WRANGLER_ENV,
  });
}
