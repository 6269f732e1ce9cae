import { MAX_OUTPUT_LENGTH } from "./limits.ts";

/**
 * Runs inside the sandbox before the program. It sets up `console` and `input`, and returns the function that
 * turns a value into text, so that only strings ever come out. `write` answers whether there is room for more.
 * QuickJS ignores a `timeZone`, and would pass off the time in UTC as that zone's.
 */
export const PRELUDE = String.raw`(write, json) => {
  const plain = (_key, value) =>
    value instanceof Map || value instanceof Set || ArrayBuffer.isView(value) ? Array.from(value)
    : typeof value === "bigint" || value instanceof Error || value instanceof RegExp ? String(value)
    : typeof value === "number" && !Number.isFinite(value) ? String(value)
    : value;
  const textOf = (value) => {
    if (value instanceof Error) return value + "\n" + value.stack;
    if (typeof value !== "object") return String(value);
    try {
      return JSON.stringify(value, plain);
    } catch (error) {
      return "[An object that cannot be shown: " + error.message + "]";
    }
  };
  const clip = (text) => text.slice(0, ${MAX_OUTPUT_LENGTH + 1}).replaceAll("\0", "\\0");
  let room = true;
  const log = (...values) => {
    room &&= write(clip(values.map(textOf).join(" ")));
  };
  globalThis.console = { log, info: log, warn: log, error: log, debug: log, dir: log, table: log };
  for (const name of ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"]) {
    const format = Date.prototype[name];
    Date.prototype[name] = function (_locale, options) {
      if ((options?.timeZone ?? "UTC") === "UTC") return format.call(this);
      throw new RangeError("there are no time zones here. Dates are in UTC, so add the offset yourself");
    };
  }
  globalThis.input = json && JSON.parse(json);
  return (value) => clip(textOf(value));
}`;
