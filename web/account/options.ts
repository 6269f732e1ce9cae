import { useQuery } from "@tanstack/react-query";
import { publicApi } from "../api/request.ts";
import type { Output } from "../api/routes.ts";

/** How people get in here. Undefined until it is known. */
export function useOptions(): Output<"GET /api/auth/options"> | undefined {
  return useQuery({ queryKey: ["options"], queryFn: () => publicApi("GET /api/auth/options") }).data;
}
