import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { Body, Output } from "../api/routes.ts";
import { api } from "../api/session.ts";

/** Who answers in a conversation. A model of null is the agent's own. */
export type Choice = Pick<Body<"POST /api/chat">, "agent" | "model">;

type Offer = Output<"GET /api/agents"> & Output<"GET /api/models">;

/** What there is to choose from. It is read again on each return from the pages that change it. */
export function useOffer(staleTime = 0): UseQueryResult<Offer> {
  return useQuery({
    queryKey: ["offer"],
    staleTime,
    refetchOnWindowFocus: false,
    async queryFn() {
      const [agents, models] = await Promise.all([api("GET /api/agents"), api("GET /api/models")]);
      return { ...agents, ...models };
    },
  });
}

export function useHasVoice(): boolean {
  return useOffer(Number.POSITIVE_INFINITY).data?.voice === true;
}
