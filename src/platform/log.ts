// One JSON object a line. Fields hold ids and counts only: never what anyone said.
import { z } from "zod";
import { settings } from "./settings.ts";

type Fields = Record<string, string | number>;

export const logSettings = settings({
  LOG_LEVEL: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["info", "error"], 'must be "info" or "error"'))
    .optional()
    .describe("`error` [logs](../hosting/operating.md#logs) faults only. By default `info`"),
});

/** Where a parser or a provider starts to quote its input. A bracketed status is no quotation. */
const QUOTATION = /\n|(?<!\w)["'`“]|[([{](?!\d+[)\]])/;
const MAX_ERROR_LENGTH = 300;

export function logInfo(env: object, event: string, fields: Fields): void {
  if (!/error/i.test(Reflect.get(env, "LOG_LEVEL") ?? "")) console.log(line("info", event, fields));
}

export function logError(event: string, error: unknown, fields: Fields = {}): void {
  const frames = error instanceof Error ? error.stack?.split(error.message || error.name).at(-1) : undefined;
  const stack = frames?.match(/(?<=^\s+at ).*/gm) ?? undefined;
  console.error(line("error", event, { ...fields, error: withoutQuotations(error), stack }));
}

/** What went wrong, up to where the error might repeat someone's words. */
export function withoutQuotations(error: unknown): string {
  const message = String(error);
  const end = Math.min(QUOTATION.exec(message)?.index ?? message.length, MAX_ERROR_LENGTH);
  return end < message.length ? `${message.slice(0, end)}…` : message;
}

function line(level: string, event: string, fields: object): string {
  return JSON.stringify({ time: new Date().toISOString(), level, event, ...fields });
}
