// JSON that is small as text can still overflow the stack or fill the isolate, once it is parsed and checked.
import { UserError } from "./errors.ts";

export const MAX_JSON_DEPTH = 200;
/** Each invalid value makes a schema allocate an issue of a few hundred bytes. */
export const MAX_JSON_VALUES = 30_000;
/** The limit for JSON that is not validated by a schema in one piece. */
export const MAX_BULK_VALUES = 800_000;

const [QUOTE, BACKSLASH, COMMA, NEWLINE, OPEN, CLOSE] = [0x22, 0x5c, 0x2c, 0x0a, 0x7b, 0x7d];
/** Setting this bit turns a square bracket's code into a curly bracket's. */
const CURLY = 0x20;

/**
 * Takes JSON's bytes as they come, and refuses it as soon as it is too deep or has too many values. Each of several
 * documents in a row counts alone, as in a stream of events. Whether it is JSON at all is left to the parser.
 */
export function createJsonLimiter(what: string, maxValues = MAX_JSON_VALUES): (bytes: Uint8Array) => void {
  let [depth, values, inText, escaped] = [0, 0, false, false];
  return (bytes) => {
    for (let at = 0; at < bytes.length; at++) {
      const byte = bytes[at] ?? 0;
      if (inText) {
        inText = byte !== NEWLINE && (escaped || byte !== QUOTE);
        escaped = inText && !escaped && byte === BACKSLASH;
      } else if (byte === QUOTE) inText = true;
      else if (byte === COMMA && depth > 0) values++;
      else if ((byte | CURLY) === OPEN) values = depth++ > 0 ? values + 1 : 1;
      else if ((byte | CURLY) === CLOSE && depth > 0) depth--;
      if (depth > MAX_JSON_DEPTH)
        throw new UserError("too_large", `${what} is nested more than ${MAX_JSON_DEPTH} deep.`);
      if (values > maxValues) throw new UserError("too_large", `${what} has more than ${maxValues} values.`);
    }
  };
}

export function checkJsonLimits(what: string, json: string, maxValues?: number): void {
  // A shorter text cannot exceed either limit, which spares most chat messages the check.
  if (json.length > MAX_JSON_DEPTH) createJsonLimiter(what, maxValues)(new TextEncoder().encode(json));
}
