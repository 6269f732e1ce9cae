import { z } from "zod";
import { JobOptions, SecretName } from "../../actor/index.ts";

export const MAX_BODY_KB = 1024;

const HeaderName = z.string().regex(/^[\w-]{1,64}$/, "must be the name of a header");

export const HookSettings = z.strictObject({
  prompt: z
    .string()
    .trim()
    .min(1)
    .max(10_000)
    .describe(
      "May hold {{event}}, {{payload}} and {{payload.a.path}}. With no payload in it, that is added at the end",
    ),
  signature: z
    .enum(["none", "github", "hmac", "standard"])
    .default("none")
    .describe("With none, the URL is the only secret"),
  secret: SecretName.optional().describe(
    "The name of the secret that the sender signs with. One is made if left out",
  ),
  signature_header: HeaderName.optional().describe("For hmac. By default X-Signature"),
  id_header: HeaderName.optional().describe("Where the delivery's id is, if not in one of the usual headers"),
  events: z
    .array(z.string().min(1).max(100))
    .max(100)
    .optional()
    .describe("Such as push or issues.opened. All if left out"),
  max_kb: z.int().min(1).max(MAX_BODY_KB).default(256),
  per_hour: z.int().min(1).max(600).default(30),
  ...JobOptions.shape,
});

export type HookSettings = z.infer<typeof HookSettings>;
