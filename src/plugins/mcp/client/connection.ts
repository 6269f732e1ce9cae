import { z } from "zod";
import { SecretName } from "../../../actor/index.ts";
import { HttpUrl } from "../../../platform/index.ts";
import type { Offered } from "../computers/wire.ts";

const HeaderName = z
  .string()
  .regex(/^[\w-]{1,64}$/, "must be the name of a header")
  .regex(/^(?!mcp-|content-|(host|accept|last-event-id)$)/i, "is set by the protocol");

/** What the configuration says about reaching one server. */
export const McpConnection = z.strictObject({
  url: HttpUrl.max(2000).refine(
    (url) => !URL.parse(url)?.username && !URL.parse(url)?.password,
    "must not hold a user name or password. Use bearer_secret or headers",
  ),
  bearer_secret: SecretName.optional(),
  headers: z.record(HeaderName, z.string().regex(/^[ -~]{1,2000}$/, "must be one line of ASCII")).optional(),
  oauth: z
    .strictObject({
      client_id: z.string().min(1).max(500).optional(),
      client_secret: SecretName.optional(),
      scopes: z
        .array(z.string().regex(/^\S{1,200}$/, "must be one word"))
        .max(50)
        .optional(),
    })
    .optional(),
  timeout_seconds: z.number().min(1).max(600).default(60),
});

/** Of a server that `dormouse connect` offers. No configuration can name one. */
export interface Local extends Pick<Offered, "identity" | "running"> {
  computer: string;
}

export type McpConnection = z.infer<typeof McpConnection> & { local?: Local };

/** OAuth is for a server that the user gave no `Authorization` of their own. */
export function usesOAuth({ local, bearer_secret, headers = {} }: McpConnection): boolean {
  return (
    !local && !bearer_secret && !Object.keys(headers).some((name) => name.toLowerCase() === "authorization")
  );
}
