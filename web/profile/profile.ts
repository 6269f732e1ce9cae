import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { cache } from "../api/cache.ts";
import type { Body, Output } from "../api/routes.ts";
import { api } from "../api/session.ts";

export type Profile = Output<"GET /api/profile">;

const queryKey = ["profile"];

export function useProfile(): UseQueryResult<Profile> {
  return useQuery({ queryKey, queryFn: () => api("GET /api/profile") });
}

export async function saveProfile(changes: Body<"PATCH /api/profile">): Promise<void> {
  cache.setQueryData(queryKey, await api("PATCH /api/profile", { body: changes }));
}

/** Undefined if the browser reports an unknown zone, which the API would reject. */
export function deviceZone(): string | undefined {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return zone === "Etc/Unknown" ? undefined : zone;
}
