import { z } from "zod";

export type ConfigPath = readonly (string | number)[];

/** A value that was added has no `before`, and one that was removed no `after`. */
export interface ConfigChange {
  path: ConfigPath;
  before?: unknown;
  after?: unknown;
}

export function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Maps are compared key by key, in any order. A list changes as a whole. */
export function diffConfig(before: unknown, after: unknown, path: ConfigPath = []): ConfigChange[] {
  if (!isMap(before) || !isMap(after))
    return JSON.stringify(before) === JSON.stringify(after) ? [] : [{ path, before, after }];
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key) =>
    diffConfig(valueAt(before, [key]), valueAt(after, [key]), [...path, key]),
  );
}

/** JSON Merge Patch (RFC 7396): maps merge, null removes a key, and anything else replaces. */
export function applyMergePatch(target: unknown, patch: unknown): unknown {
  if (!isMap(patch)) return patch;
  const merged = new Map(Object.entries(isMap(target) ? target : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) merged.delete(key);
    else merged.set(key, applyMergePatch(merged.get(key), value));
  }
  return Object.fromEntries(merged);
}

/** The merge patch that sets one value. */
export function patchAt(path: ConfigPath, value: unknown): unknown {
  return path.reduceRight((inner, key) => ({ [key]: inner }), value);
}

export function valueAt(value: unknown, path: ConfigPath): unknown {
  return path.reduce(
    (outer, key) =>
      outer && Object.hasOwn(outer, key) ? (outer as Record<string, unknown>)[key] : undefined,
    value,
  );
}

export function* walkStrings(value: unknown, path: ConfigPath = []): Generator<[ConfigPath, string]> {
  if (typeof value === "string") yield [path, value];
  else if (Array.isArray(value))
    for (const [index, item] of value.entries()) yield* walkStrings(item, [...path, index]);
  else if (isMap(value))
    for (const [key, item] of Object.entries(value)) yield* walkStrings(item, [...path, key]);
}

/** As a user writes it: agents.night-owl.tools[0]. */
export function formatPath(path: readonly PropertyKey[]): string {
  return z.core
    .toDotPath(path)
    .replace(/\["([\w-]+)"\]/g, ".$1")
    .replace(/^\./, "");
}
