import { useQuery } from "@tanstack/react-query";
import type { Output } from "../api/routes.ts";
import { api } from "../api/session.ts";

/** `maxSeconds` is absent if recordings are off, and `replies` if speech is. */
export function useVoiceSettings(): Output<"GET /api/voice"> {
  return useQuery({ queryKey: ["voice"], queryFn: () => api("GET /api/voice") }).data ?? {};
}
