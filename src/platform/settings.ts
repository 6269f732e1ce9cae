import { z } from "zod";
import { UserError } from "./errors.ts";

/** Reads a group of settings, or throws an error that names those that are missing or wrong. */
export type Settings<Values> = (env: object) => Values;

export const HttpUrl = z.url({
  protocol: /^https?$/,
  error: ({ input }) => (input === undefined ? undefined : "must be an http or https URL"),
});

export const Amount = z.coerce.number("must be a number").min(0, "must not be negative");

/** Every group of settings, from which docs/reference/settings.md is made. */
export const DECLARED_SETTINGS: z.ZodRawShape[] = [];

export function settings<Shape extends z.ZodRawShape>(
  shape: Shape,
  advice = "",
): Settings<z.output<z.ZodObject<Shape>>> {
  DECLARED_SETTINGS.push(shape);
  const schema = z.object(shape);
  let last: { raw: unknown[]; values: z.output<typeof schema> } | undefined;
  return (env) => {
    const raw = Object.keys(shape).map((name): unknown => Reflect.get(env, name));
    if (last?.raw.every((value, n) => value === raw[n])) return last.values;
    const given = pickSettingValues(env, shape);
    const parsed = schema.safeParse(given);
    if (parsed.success) {
      last = { raw, values: parsed.data };
      return parsed.data;
    }
    const problems = parsed.error.issues.map(({ path: [name = ""], message }) =>
      name in given ? `The setting ${String(name)} ${message}.` : `The setting ${String(name)} is missing.`,
    );
    throw new UserError("bad_setting", [...problems, advice].join(" ").trim());
  };
}

/** A group that switches a feature on: undefined while none of it is set. */
export function optionalSettings<Shape extends z.ZodRawShape>(
  shape: Shape,
): Settings<z.output<z.ZodObject<Shape>> | undefined> {
  const read = settings(shape);
  return (env) => (Object.keys(pickSettingValues(env, shape)).length > 0 ? read(env) : undefined);
}

export function findSettingProblems(read: Settings<unknown>, env: object): string[] {
  try {
    read(env);
    return [];
  } catch (error) {
    if (error instanceof UserError) return [error.message];
    throw error;
  }
}

function pickSettingValues(env: object, shape: z.ZodRawShape): Record<string, string> {
  const values = Object.keys(shape).map((name) => [name, String(Reflect.get(env, name) ?? "").trim()]);
  return Object.fromEntries(values.filter(([, value]) => value !== ""));
}

/** Undefined if the settings are invalid, which turns their feature off. /healthz reports the problem. */
export function validSettings<Value>(read: (env: object) => Value, env: object): Value | undefined {
  try {
    return read(env);
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}
