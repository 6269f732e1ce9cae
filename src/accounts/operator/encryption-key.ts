// The deployment remembers which ENCRYPTION_KEY its data was written with, as a hash.
import { z } from "zod";
import { encryptionSettings } from "../../actor/index.ts";
import { hash, validSettings } from "../../platform/index.ts";
import { secretSettings } from "../../router/settings.ts";
import { type Registry, type RegistryRoute, registryRoute } from "../registry.ts";

const STORED_AS = "encryption-key";

/** The first key that the deployment runs with is recorded as the right one. */
export function isEncryptionKeyValid({ db, env }: Registry): boolean {
  const { kv } = db.$client;
  const present = fingerprintKey(env);
  if (present && kv.get(STORED_AS) === undefined) kv.put(STORED_AS, present);
  return !present || kv.get(STORED_AS) === present;
}

export const acceptKeyRoute: RegistryRoute = registryRoute({
  method: "post",
  path: "/api/operator/encryption-key/accept",
  summary:
    "Give up what an earlier ENCRYPTION_KEY protects, so that /healthz stops warning of the present one",
  access: "operator",
  response: z.object({}),
  run(registry) {
    registry.db.$client.kv.delete(STORED_AS);
    isEncryptionKeyValid(registry);
    return {};
  },
});

function fingerprintKey(env: object): string | undefined {
  const settings = validSettings(encryptionSettings, env);
  // A setting that is not valid has a warning of its own, and is about to be replaced.
  const key = settings && (settings.ENCRYPTION_KEY ?? validSettings(secretSettings, env)?.AUTH_SECRET);
  return key && hash("key-fingerprint", key);
}
