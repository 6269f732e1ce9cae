/**
 * From revision 2026-07-28 on there is no `initialize`. A server that speaks nothing older refuses it for its
 * headers, its version or its method, and should name the revisions that it does speak.
 */
const SIGNS = /-(32020|32022|32601)\b|2026-07-28/;

export const TOO_NEW =
  "It refused the greeting, as a server does that speaks only MCP's revision 2026-07-28 or later. " +
  "Dormouse speaks up to 2025-11-25, so the server must be set to accept older clients.";

/** Reads the error of a greeting. The SDK gives an HTTP error's body only as part of its message. */
export function isTooNew(error: unknown): boolean {
  return error instanceof Error && SIGNS.test(error.message);
}
