// How pages read and change things.

import { type UseQueryOptions, type UseQueryResult, useQuery } from "@tanstack/react-query";
import { onForgetting } from "../chat/forgetting.ts";
import { cache } from "./cache.ts";
import { withIdempotencyKey } from "./idempotency.ts";
import { type Call, request } from "./request.ts";
import { api, inSession } from "./session.ts";

/** Read anew whenever a page opens, and dropped when it closes, so that no copy outlives what is forgotten. */
export const WHILE_OPEN = { staleTime: 0, gcTime: 0, refetchOnWindowFocus: false, meta: { page: true } };

onForgetting(() => cache.resetQueries({ predicate: ({ meta }) => meta?.page === true }));

/** Reads again at news of its `topic`, which by default is the path's first word. */
export function useRead<Answer>(
  path: string,
  { topic, ...options }: { topic?: string } & Partial<UseQueryOptions<Answer>> = {},
): UseQueryResult<Answer> {
  const queryKey = [topic ?? path.split(/[/?]/)[2], "page", path];
  return useQuery({ ...WHILE_OPEN, queryKey, queryFn: () => ask<Answer>(path), ...options });
}

/** A POST unless the call says otherwise. It resolves once all that is on screen has been read again. */
export async function change<Answer>(path: string, call: Call = { body: {} }): Promise<Answer> {
  try {
    const answer = await withIdempotencyKey(path, call, (keyed) => ask<Answer>(path, keyed));
    await cache.invalidateQueries();
    return answer;
  } catch (error) {
    // A refusal often means that the page is behind.
    void cache.invalidateQueries();
    throw error;
  }
}

export function remove(path: string): Promise<unknown> {
  return change(path, { method: "DELETE" });
}

/** Calls a route with the credential that it takes: the cookie, an operator's token or the user's. */
export async function ask<Answer>(path: string, call: Call = {}): Promise<Answer> {
  if (path.startsWith("/api/auth/")) return (await inSession(() => request(path, call))).json();
  if (!path.startsWith("/api/operator/")) return api(path, call);
  const { token } = await ask<{ token: string }>("/api/auth/operator-token");
  const headers = { Authorization: `Bearer ${token}` };
  return (await inSession(() => request(path, { ...call, headers }))).json();
}

/** A template for a path, whose values are escaped. */
export function url(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}
