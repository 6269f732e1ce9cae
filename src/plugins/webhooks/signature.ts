import { Buffer } from "node:buffer";
import { createHmac } from "node:crypto";
import { isSameSecret } from "../../platform/index.ts";
import type { HookSettings } from "./settings.ts";

export interface HookDelivery {
  headers: Headers;
  body: Uint8Array;
}

const TOLERANCE_SECONDS = 300;

/** Why a delivery is not from someone who has the secret, or undefined if it is. */
export function signatureFault(
  { signature, signature_header = "X-Signature" }: HookSettings,
  secret: string,
  { headers, body }: HookDelivery,
  now: number,
): string | undefined {
  if (signature === "none") return undefined;
  const header = { github: "X-Hub-Signature-256", hmac: signature_header, standard: "webhook-signature" }[
    signature
  ];
  const given = headers.get(header);
  if (!given) return `The header ${header} is missing.`;
  const wrong = `The signature in ${header} is not this body's, under this hook's secret.`;

  if (signature !== "standard") {
    const digest = createHmac("sha256", secret).update(body).digest();
    const bare = given.replace(/^sha256=/i, "");
    return isSameSecret(bare.toLowerCase(), digest.toString("hex")) ||
      isSameSecret(bare, digest.toString("base64"))
      ? undefined
      : wrong;
  }

  // https://www.standardwebhooks.com
  const sentAt = headers.get("webhook-timestamp");
  const digest = createHmac("sha256", Buffer.from(secret.replace(/^whsec_/, ""), "base64"))
    .update(`${headers.get("webhook-id")}.${sentAt}.`)
    .update(body)
    .digest("base64");
  if (!given.split(" ").some((each) => isSameSecret(each, `v1,${digest}`))) return wrong;
  const isFresh = Math.abs(now / 1000 - Number(sentAt)) <= TOLERANCE_SECONDS;
  return isFresh ? undefined : `webhook-timestamp is more than ${TOLERANCE_SECONDS} seconds from now.`;
}
