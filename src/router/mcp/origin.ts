import type { MiddlewareHandler } from "hono";
import ipaddr from "ipaddr.js";
import { z } from "zod";
import { publicUrlSettings } from "../../accounts/settings.ts";
import { settings, UserError, validSettings } from "../../platform/index.ts";
import type { RouterEnv } from "../route.ts";

const originSettings = settings({
  MCP_ALLOWED_ORIGINS: z
    .string()
    .optional()
    .describe("Other sites whose pages may call [`/mcp`](mcp-server.md), separated by commas or spaces"),
});

/** The protocol asks for this, against DNS rebinding. A client that is not a browser sends no Origin. */
export const checkOrigin: MiddlewareHandler<RouterEnv> = (c, next) => {
  const origin = c.req.header("Origin");
  if (origin === undefined || isListed(c.env, origin) || isLocalOrOwn(origin, new URL(c.req.url)))
    return next();
  throw new UserError(
    "forbidden",
    "Pages of that origin may not call this MCP server. Its operator can list the origin in MCP_ALLOWED_ORIGINS.",
  );
};

function isListed(env: object, origin: string): boolean {
  const listed = originSettings(env).MCP_ALLOWED_ORIGINS?.split(/[\s,]+/) ?? [];
  const own = validSettings(publicUrlSettings, env)?.PUBLIC_URL;
  // A browser extension's address has no origin that `URL` knows of.
  return [...listed, own].some(
    (url) => url && origin !== "null" && [url, URL.parse(url)?.origin].includes(origin),
  );
}

/** After DNS rebinding, Origin and Host still match, so a match is trusted only over TLS or at an IP address. */
function isLocalOrOwn(origin: string, requested: URL): boolean {
  const host = URL.parse(origin)?.hostname.replace(/^\[|\]$/g, "") ?? "";
  const address = ipaddr.isValid(host) ? ipaddr.process(host) : undefined;
  if (host === "localhost" || address?.range() === "loopback") return true;
  return origin === requested.origin && (requested.protocol === "https:" || address !== undefined);
}
