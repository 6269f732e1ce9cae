import type { ParseArgsOptionsConfig } from "node:util";
import { issueToken } from "../../src/router/tokens.ts";
import { dataIn, typedPath } from "../hosting/data.ts";
import { isInstalled } from "../system/paths.ts";
import { readDevVars, readSettings } from "../worker/dev-vars.ts";
import { DEFAULT_PORT } from "../worker/start-options.ts";

const INSTALLED_SETTINGS = isInstalled ? dataIn(undefined).settings : undefined;

export const TARGET_OPTIONS = {
  url: { type: "string" },
  settings: { type: "string" },
  help: { type: "boolean" },
} satisfies ParseArgsOptionsConfig;

export const TARGET_USAGE = `  --settings  The file that holds AUTH_SECRET, unless the environment does (default: ${INSTALLED_SETTINGS ?? ".dev.vars"})
  --url       Where Dormouse is (default: that file's PUBLIC_URL, or http://127.0.0.1:${DEFAULT_PORT})`;

export interface Operator {
  url: string;
  token: string;
  ask<Answer>(method: string, path: string, body?: object): Promise<Answer>;
}

/** Whoever holds AUTH_SECRET can sign an operator's token. */
export async function createOperator(target: { url?: string; settings?: string }): Promise<Operator> {
  const file = target.settings ?? (process.env.AUTH_SECRET ? undefined : INSTALLED_SETTINGS);
  const settings = file ? readSettings(typedPath(file)) : readDevVars();
  const AUTH_SECRET = (!target.settings && process.env.AUTH_SECRET) || settings.AUTH_SECRET;
  if (!AUTH_SECRET)
    throw new Error(
      `${file ?? ".dev.vars"} has no AUTH_SECRET. Name the file that Dormouse runs with, such as --settings data/settings.env.`,
    );
  const url = target.url ?? (settings.PUBLIC_URL || `http://127.0.0.1:${DEFAULT_PORT}`);
  const token = await issueToken({ AUTH_SECRET }, "operator", "command");
  return {
    url,
    token,
    async ask<Answer>(method: string, path: string, body?: object) {
      const response = await fetch(new URL(`/api/operator/${path}`, url), {
        method,
        headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
        body: JSON.stringify(body),
      }).catch((cause: unknown) => {
        throw new Error(`Dormouse does not answer at ${url}. Start it, or give its address with --url.`, {
          cause,
        });
      });
      if (response.status === 401)
        throw new Error(`AUTH_SECRET is not the one that Dormouse at ${url} runs with.`);
      const answer = (await response.json().catch(() => undefined)) as { error?: Error } | undefined;
      if (response.ok && answer) return answer as Answer;
      throw new Error(answer?.error?.message ?? `${url} answers ${response.status}, not as Dormouse does.`);
    },
  };
}
