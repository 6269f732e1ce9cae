import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { change, WHILE_OPEN } from "../api/reads.ts";
import { rawApi } from "../api/session.ts";
import type { Fields, Spec } from "../ui/record.ts";

/** The sections that are maps by name. */
export type Listing = "agents" | "teams" | "models" | "mcp_servers" | "webhooks" | "knowledge_bases";

/** Plugins add sections, so the OpenAPI document gives no schema. The forms treat each entry as plain fields. */
export type Config = Record<Listing, Record<string, Fields>> &
  Record<"heartbeat" | "automatrix", Fields> & { etag: string };

export function useConfig(): UseQueryResult<Config> {
  return useQuery({
    ...WHILE_OPEN,
    queryKey: ["config", "page"],
    async queryFn() {
      const response = await rawApi("GET /api/config");
      return { ...(await response.json()), etag: response.headers.get("ETag") };
    },
  });
}

export function patchConfig(patch: object, etag = "*"): Promise<unknown> {
  return change("PATCH /api/config", {
    body: new Blob([JSON.stringify(patch)]),
    headers: { "if-match": etag },
  });
}

export function modelSpec({ models }: Config): Spec {
  return { key: "model", label: "Model", options: Object.keys(models), placeholder: "The default" };
}

export const TOOLS: Spec = { key: "tools", label: "Tools", hint: "Names, such as file_*", kind: "some" };

/** The fields that all background jobs share. */
export function jobSpecs(config: Config): Spec[] {
  const agents = Object.keys({ ...config.agents, ...config.teams });
  const specs = [
    { key: "agent", label: "Agent", options: agents, placeholder: "The default" },
    modelSpec(config),
    { key: "conversation", label: "Reports in the chat", placeholder: "Where you last wrote in private" },
    TOOLS,
  ];
  return specs.map((spec) => ({ ...spec, rare: true }));
}
