/** What an API key can be limited to. */
export const KEY_SCOPES = [
  "all",
  "chat",
  "memory",
  "memory:read",
  "files",
  "files:read",
  "config",
  "config:read",
  "threads",
  "mcp",
  "mcp:read",
  "connect",
] as const;

export type KeyScope = (typeof KEY_SCOPES)[number];

/** What a call asks of its credential: a scope, a token and no key, or only that it be valid. */
export type RequiredScope = KeyScope | "token" | "nothing";

export function hasScope(scopes: readonly KeyScope[], need: RequiredScope): boolean {
  if (need === "token") return false;
  // What /mcp offers is a part of what the routes of memory do.
  const enough = [need, need.replace("mcp", "memory")].flatMap((scope) => [scope, scope.split(":")[0]]);
  return need === "nothing" || scopes.some((scope) => scope === "all" || enough.includes(scope));
}
