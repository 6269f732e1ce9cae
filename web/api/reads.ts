// How the settings pages read and change data.

import { type UseQueryOptions, type UseQueryResult, useQuery } from "@tanstack/react-query";
import { onForgetting } from "../chat/forgetting.ts";
import { cache } from "./cache.ts";
import { withIdempotencyKey } from "./idempotency.ts";
import type { CallArguments, Output, RouteName } from "./routes.ts";
import { requestInSession } from "./session.ts";

type ReadOptions<Data> = { topic?: string } & Partial<UseQueryOptions<Data>>;

/** Fetches whenever a page opens and drops the data when it closes, so that nothing erased stays in the cache. */
export const WHILE_OPEN = { staleTime: 0, gcTime: 0, refetchOnWindowFocus: false, meta: { page: true } };

onForgetting(() => cache.resetQueries({ predicate: ({ meta }) => meta?.page === true }));

/** Fetches again when the Worker reports a change to `topic`, which by default is the path's word after /api. */
export function useRead<Name extends Extract<RouteName, `GET ${string}`>>(
  route: Name,
  ...[call, given]: CallArguments<Name, [options?: ReadOptions<Output<Name>>]>
): UseQueryResult<Output<Name>> {
  const { topic = route.split("/")[2], ...options }: ReadOptions<Output<Name>> = given ?? {};
  return useQuery({
    ...WHILE_OPEN,
    queryKey: [topic, "page", route, call],
    queryFn: async () => (await requestInSession(route, call)).json(),
    ...options,
  });
}

/** Calls a route that changes something. It resolves once everything on screen has been fetched again. */
export async function change<Name extends RouteName>(
  route: Name,
  ...[call]: CallArguments<Name>
): Promise<Output<Name>> {
  try {
    const answer = await withIdempotencyKey(route, call ?? {}, async (keyed) =>
      (await requestInSession(route, keyed)).json(),
    );
    await cache.invalidateQueries();
    return answer;
  } catch (error) {
    // An error often means that the page is out of date.
    void cache.invalidateQueries();
    throw error;
  }
}
