import { existsSync, mkdirSync } from "node:fs";
import { isIPv6 } from "node:net";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { DATA_USAGE, dataIn, servingProcess, stampRestore } from "../hosting/data.ts";
import { openSettings, withSecrets } from "../hosting/settings-file.ts";
import { startWorkerd } from "../hosting/workerd.ts";
import { parsePort } from "../ports.ts";
import { command } from "../system/command.ts";
import { withLock } from "../system/lock.ts";
import { isInstalled, typed } from "../system/paths.ts";
import { announce } from "../worker/health.ts";
import { DEFAULT_PORT, startOptions } from "../worker/start-options.ts";

const USAGE = `Usage: ${typed("serve")} [options]

${DATA_USAGE}
  --host      The address to listen on (default: 127.0.0.1)
  --port      (default: ${DEFAULT_PORT})
  --proxies   How many proxies stand in front, each adding to X-Forwarded-For (default: 0)
  --var       NAME:VALUE, a setting that wins over the folder's settings.env`;

command(async (args) => {
  const { values } = parseArgs({
    args,
    options: {
      data: { type: "string" },
      host: { type: "string", default: "127.0.0.1" },
      port: { type: "string", default: String(DEFAULT_PORT) },
      proxies: { type: "string", default: "0" },
      var: { type: "string", multiple: true },
      help: { type: "boolean" },
    },
  });
  if (values.help) return void console.log(USAGE);
  if (!/^\d$/.test(values.proxies))
    throw new Error(`--proxies must be a number up to 9, not "${values.proxies}".`);
  const host = isIPv6(values.host) ? `[${values.host}]` : values.host;
  const address = `${host}:${parsePort(values.port)}`;
  if (!isInstalled) await (await import("../worker/builds.ts")).buildAll();

  // The databases are for this user alone to read.
  process.umask(0o077);
  mkdirSync(dataIn(values.data).folder, { recursive: true });
  const data = dataIn(values.data);
  const isNew = !existsSync(data.objects);
  const workerd = await withLock(join(data.folder, "start.lock"), () => {
    const other = servingProcess(data);
    if (other) throw new Error(`Process ${other} is already serving ${data.folder}. Stop it first.`);
    const given = { ...openSettings(data.settings), ...startOptions(args, process.env).overrides };
    if (!given.AUTH_SECRET && !isNew)
      throw new Error(
        `${data.folder} has accounts, but ${data.settings} has no AUTH_SECRET. Put it back, or set a new one.`,
      );
    return startWorkerd({
      data,
      address,
      settings: { ...withSecrets(data.settings, given), ...stampRestore(data) },
      proxies: Number(values.proxies),
    });
  });
  const url = `http://${host}:${workerd.port}`;
  await announce(url);
  if (isNew)
    console.log(
      `To become its operator: ${typed("invite")} --operator --settings ${data.settings} --url ${url}`,
    );
  return workerd.exited;
});
