import { z } from "zod";
import { embeddingSettings, type HealthProbe } from "../../actor/index.ts";
import { connectEmbedder } from "../../agent/index.ts";
import { withDeadline } from "../../platform/index.ts";
import { abilityProbes, modelProbe, unmetered } from "./model-checks.ts";

const TIMEOUT_MS = 30_000;
/** Each of these makes up to three calls. */
const ABILITY_TIMEOUT_MS = 60_000;

export const Health = z.object({
  services: z.array(
    z.object({
      name: z.string(),
      status: z.enum(["ok", "failing", "off"]),
      detail: z.string().describe("What answered, or what is wrong"),
      ms: z.int(),
    }),
  ),
});
type Health = z.infer<typeof Health>;
type Service = Health["services"][number];

export const modelProbes: HealthProbe[] = [
  modelProbe,
  {
    name: "embedding",
    async check(env, signal) {
      const endpoint = embeddingSettings(env);
      if (endpoint) await connectEmbedder(endpoint, unmetered).embed(["health check"], signal);
      return endpoint?.model;
    },
  },
];

/** The model's abilities come last, and only if it answers at all. */
export async function checkHealth(env: object, probes: readonly HealthProbe[]): Promise<Health> {
  const services = await Promise.all(probes.map((probe) => tryProbe(env, probe, TIMEOUT_MS)));
  if (services[probes.indexOf(modelProbe)]?.status !== "ok") return { services };
  // One at a time, since a local server has one cache, which any other request would replace.
  for (const probe of abilityProbes) services.push(await tryProbe(env, probe, ABILITY_TIMEOUT_MS));
  return { services };
}

async function tryProbe(env: object, { name, check }: HealthProbe, timeoutMs: number): Promise<Service> {
  const start = Date.now();
  const found = await withDeadline(timeoutMs, (signal) => check(env, signal)).then(
    (detail) => ({ status: detail === undefined ? "off" : "ok", detail: detail ?? "" }) as const,
    (error: Error) => ({ status: "failing", detail: error.message }) as const,
  );
  return { name, ...found, ms: Date.now() - start };
}
