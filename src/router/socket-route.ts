import type { MiddlewareHandler } from "hono";
import { CALLER_HEADER, type SocketRoute, unwrapRpcResult } from "../actor/index.ts";
import { UserError } from "../platform/index.ts";
import { ERROR_RESPONSE } from "./errors.ts";
import { allowIfActorDoes, type Router } from "./route.ts";

const PROTOCOL = "Sec-WebSocket-Protocol";

/** A browser's WebSocket cannot set Authorization, so the token comes as a subprotocol. A URL would be logged. */
const tokenFromProtocols: MiddlewareHandler = (c, next) => {
  const token = /^bearer, *(\S+)$/.exec(c.req.header(PROTOCOL) ?? "")?.[1];
  if (token) {
    c.req.raw = new Request(c.req.raw);
    c.req.raw.headers.set("Authorization", `Bearer ${token}`);
  }
  return next();
};

export function mountSocket(router: Router, { path, summary, scope: need }: SocketRoute): void {
  const { middleware, security } = allowIfActorDoes(need);
  router.openapi(
    {
      method: "get",
      path,
      summary,
      security,
      middleware: [tokenFromProtocols, ...middleware],
      responses: { 101: { description: "The WebSocket is open" }, default: ERROR_RESPONSE },
    },
    async (c) => {
      if (c.req.header("Upgrade")?.toLowerCase() !== "websocket")
        throw new UserError("invalid", `${path} is a WebSocket. Connect with a WebSocket client.`);
      // Percent-encoded, since an outside issuer's session id can be any text and a header holds only Latin-1.
      const caller = encodeURIComponent(JSON.stringify({ credential: c.var.credential, need }));
      const answer = await c.env.ACTOR.getByName(c.var.account).fetch(new URL(path, c.req.url), {
        headers: { Upgrade: "websocket", [CALLER_HEADER]: caller },
      });
      if (!answer.webSocket) unwrapRpcResult(await answer.json());
      const headers = c.req.header(PROTOCOL)?.startsWith("bearer,") ? { [PROTOCOL]: "bearer" } : undefined;
      return new Response(null, { status: 101, webSocket: answer.webSocket, headers });
    },
  );
}
