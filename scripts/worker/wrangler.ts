import { createRequire } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { type Child, launch } from "../system/children.ts";
import type { Settings } from "./dev-vars.ts";

/** No calls to Cloudflare, and none of the local extras, which need no login and slow every request. */
export const WRANGLER_ENV: Record<string, string> = {
  WRANGLER_SEND_METRICS: "false",
  WRANGLER_SEND_ERROR_REPORTS: "false",
  WRANGLER_HIDE_BANNER: "true",
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
  X_LOCAL_EXPLORER: "false",
  X_LOCAL_OBSERVABILITY: "false",
};

/** Its 300 lines would scroll away what was said about the model. */
const MODULE_TABLE = /Attaching additional modules|[┌├└]─|│.*│/;

export interface DevServer extends Child {
  /** Resolves once wrangler listens, and never if it exits first. */
  address: Promise<{ ip: string; port: number }>;
}

/** Runs `wrangler dev`. The settings win over .dev.vars and over any --var among the arguments. */
export function startWrangler(args: string[], settings: Settings): DevServer {
  const cli = createRequire(import.meta.url).resolve("wrangler");
  const preload = join(import.meta.dirname, "wrangler-preload.ts");
  const vars = Object.entries(settings).flatMap(([name, value]) => ["--var", `${name}:${value}`]);
  const child = launch(process.execPath, ["--no-warnings", "--require", preload, cli, "dev", ...args], {
    // With no terminal to read, wrangler asks no questions and Ctrl-C stays a signal.
    stdio: ["ignore", "pipe", "inherit"],
    ipc: true,
    serialization: "json",
    env: {
      ...WRANGLER_ENV,
      DORMOUSE_PRIVATE_ARGS: JSON.stringify(vars),
    },
  });
  createInterface(child.process.stdout as Readable).on("line", (line) => {
    if (!MODULE_TABLE.test(line)) console.log(line);
  });
  const address: DevServer["address"] = new Promise((resolve) => {
    child.process.on("message", (message) => {
      if (typeof message === "string" && message.includes("DEV_SERVER_READY")) resolve(JSON.parse(message));
    });
  });
  return { ...child, address };
}
