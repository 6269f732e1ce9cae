import { useQuery } from "@tanstack/react-query";
import { publicApi } from "../api/request.ts";
import type { Output } from "../api/routes.ts";

/** The ways to sign up and sign in. Undefined while they load. */
export function useOptions(): Output<"GET /api/auth/options"> | undefined {
  return useQuery({ queryKey: ["options"], queryFn: () => publicApi("GET /api/auth/options") }).data;
}
