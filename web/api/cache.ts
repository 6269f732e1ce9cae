import { QueryClient } from "@tanstack/react-query";
import { backOff, isTransient } from "./request.ts";
import { onSessionEnd } from "./session.ts";

/** Data never goes stale on a timer, since each fetch wakes the user's Actor. The Worker reports changes instead. */
export const cache = new QueryClient({
  defaultOptions: {
    queries: {
      staleTime: Number.POSITIVE_INFINITY,
      retry: (failures, error) => failures < 6 && isTransient(error),
      retryDelay: (failures) => backOff(failures),
      // A browser that reports being offline can still reach a Dormouse on the same computer.
      networkMode: "always",
    },
    mutations: { networkMode: "always" },
  },
});

onSessionEnd(() => cache.clear());

export function refresh(): Promise<void> {
  return cache.invalidateQueries();
}

/** Refetches the queries whose key starts with `name`, after any running fetch, which may predate the change. */
export async function reread(name: string): Promise<void> {
  const queryKey = [name];
  await cache.refetchQueries({ queryKey, fetchStatus: "fetching" }, { cancelRefetch: false });
  await cache.invalidateQueries({ queryKey });
}
