import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { Body, Output } from "../api/routes.ts";
import { api } from "../api/session.ts";

/** A conversation's agent and model. A null model means the agent's own. */
export type Choice = Pick<Body<"POST /api/chat">, "agent" | "model">;

type Offer = Output<"GET /api/agents"> & Output<"GET /api/models">;

/** The available agents and models. By default they are fetched on each mount, since settings may have changed. */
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
