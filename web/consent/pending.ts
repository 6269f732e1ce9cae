import type { Route } from "../route.ts";

const KEY = "dormouse.authorize";

/** The pending OAuth request, as a query string. It is kept in sessionStorage, since signing in may change the URL. */
export function pendingRequest({ authorize }: Route): string | undefined {
  if (authorize !== undefined) sessionStorage.setItem(KEY, authorize);
  return sessionStorage.getItem(KEY) ?? undefined;
}

export function dropRequest(): void {
  sessionStorage.removeItem(KEY);
}
