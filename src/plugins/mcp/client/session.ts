import { randomInt } from "node:crypto";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPError } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { RequestOptions } from "@modelcontextprotocol/sdk/shared/protocol.js";
import { McpError, ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { CfWorkerJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/cfworker";
import { type Actor, fillSecrets, revealSecret } from "../../../actor/index.ts";
import { TimedOut, UserError, unlessAborted, withDeadline } from "../../../platform/index.ts";
import { describeAbsence } from "../computers/presence.ts";
import { Relay } from "../computers/relay.ts";
import { getComputerSocket } from "../computers/socket.ts";
import { accessToken, renewToken } from "../oauth/tokens.ts";
import { type Server, sealedField, updateServer } from "../servers.ts";
import { type Local, usesOAuth } from "./connection.ts";
import { Outage } from "./health.ts";
import { isTooNew, TOO_NEW } from "./revision.ts";
import { type Challenge, Challenged, McpTransport } from "./transport.ts";

const GREETING_SECONDS = 10;
const WRONG_URL = "Its url must be the one for streamable HTTP, which often ends in /mcp and not in /sse.";

type Offers = { tools: boolean; resources: boolean };

/** A session outlives its connections, so that a server keeps its state from call to call at no cost here. */
interface Stored {
  id: string;
  protocol: string;
  offers: Offers;
}

export interface Session {
  client: Client;
  offers: Offers;
  /** The server had forgotten the last one. It may have been replaced, and its tools with it. */
  renewed: boolean;
  /** Holds requests to a time limit, or to the server's own if that is shorter. */
  within<Result>(seconds: number, work: (options: RequestOptions) => Promise<Result>): Promise<Result>;
}

/** The server said no, in a JSON-RPC error. */
export class Declined extends Error {}

class SessionLost extends Error {}

const sessions = sealedField<Stored>("session");
export const challenges = sealedField<Challenge>("challenge");

/**
 * Connects for one piece of work. The work starts again only after a request of its own was turned away unread:
 * once for a token that has run out, and once for a session that the server has forgotten.
 */
export async function withSession<Result>(
  actor: Actor,
  server: Server,
  signal: AbortSignal | undefined,
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  const { local } = server.connection;
  if (local) return onComputer(actor, server, local, signal, work);
  const oauth = usesOAuth(server.connection);
  let token = oauth ? await accessToken(actor, server) : undefined;
  let renewed = false;
  let refreshed = false;
  for (;;) {
    try {
      const stored = renewed ? undefined : sessions.read(actor, server);
      return await attempt(actor, server, { token, stored, renewed, signal }, work);
    } catch (error) {
      if (error instanceof SessionLost) {
        renewed = true;
        continue;
      }
      if (!(error instanceof Challenged)) throw error;
      if (!oauth) throw new Outage("failing", "It refused the credentials that the configuration gives.");
      token = token && !refreshed && !error.lacksScope ? await renewToken(actor, server, token) : undefined;
      refreshed = true;
      if (token) continue;
      challenges.write(actor, server, error.challenge);
      throw error;
    }
  }
}

export function toOutage(error: unknown): Outage {
  if (error instanceof Outage) return error;
  if (error instanceof Challenged) return new Outage("needs_sign_in", "It needs the user to sign in.");
  if (error instanceof TimedOut) return new Outage("silent", error.message);
  if (error instanceof UserError) return new Outage("failing", error.message);
  const status = getHttpStatus(error);
  const advice = status === 404 || status === 405 ? ` ${WRONG_URL}` : "";
  return new Outage(
    "failing",
    status > 0 ? `It answered with HTTP ${status}.${advice}` : "It gave no usable answer.",
    error,
  );
}

export function getHttpStatus(error: unknown): number {
  return error instanceof StreamableHTTPError ? (error.code ?? 0) : 0;
}

interface AttemptOptions {
  token: string | undefined;
  stored: Stored | undefined;
  renewed: boolean;
  signal: AbortSignal | undefined;
}

async function attempt<Result>(
  actor: Actor,
  server: Server,
  { token, stored, renewed, signal }: AttemptOptions,
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  const headers = buildHeaders(actor, server, token);
  const transport = new McpTransport(actor.env, server.connection, headers, stored?.id);
  const client = newClient();
  // Every client counts from 0, and a server mixes up the answers to two requests of one session with the same id.
  // biome-ignore lint/complexity/useLiteralKeys: the counter is private, and this spelling is still type-checked
  client["_requestMessageId"] = randomInt(2 ** 30);
  client.setNotificationHandler(ToolListChangedNotificationSchema, () =>
    updateServer(actor.db, server, { checkedAt: 0 }),
  );
  const within = timer(transport, server, signal);

  let offers = stored?.offers;
  let greeted = false;
  try {
    await within(GREETING_SECONDS, (options) => client.connect(transport, options)).catch(
      (error: unknown) => {
        throw isTooNew(error) ? new Outage("failing", TOO_NEW, error) : error;
      },
    );
    if (stored) {
      transport.setProtocolVersion(stored.protocol);
      // A server that is down or has forgotten the session shows it here, where no call's outcome is at stake.
      await within(GREETING_SECONDS, (options) => client.ping(options)).catch((error: unknown) => {
        if (!(error instanceof Declined)) throw error;
      });
    }
    greeted = true;
    offers ??= keepSession(actor, server, client, transport);
    return await work({ client, offers, renewed, within });
  } catch (error) {
    // The protocol says 404 for an unknown session, and the reference server says 400.
    const lost = getHttpStatus(error) === 404 || (getHttpStatus(error) === 400 && !greeted);
    throw stored && lost ? new SessionLost() : error;
  } finally {
    await transport.hangUp();
  }
}

/** The session is that of `dormouse connect`, which says so when it has had to begin another. */
async function onComputer<Result>(
  actor: Actor,
  server: Server,
  local: Local,
  signal: AbortSignal | undefined,
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  const line = getComputerSocket(actor, local.computer);
  if (!line || !local.running) throw new Outage("failing", describeAbsence(actor, local) ?? "");
  const relay = new Relay(line, server.name);
  const client = newClient();
  const within = timer(relay, server, signal);
  try {
    await client.connect(relay);
    // A sleeping computer's socket looks open. It shows here, where no call's outcome is at stake.
    await within(GREETING_SECONDS, (options) => client.ping(options));
    return await work({ client, offers: local.running, renewed: false, within });
  } finally {
    await relay.close();
  }
}

function newClient(): Client {
  return new Client(
    { name: "dormouse", version: "1" },
    { jsonSchemaValidator: new CfWorkerJsonSchemaValidator() },
  );
}

function keepSession(actor: Actor, server: Server, client: Client, transport: McpTransport): Offers {
  const { tools, resources } = client.getServerCapabilities() ?? {};
  const offers = { tools: tools !== undefined, resources: resources !== undefined };
  const { sessionId: id, protocolVersion: protocol = "" } = transport;
  if (id || server.session) sessions.write(actor, server, id ? { id, protocol, offers } : undefined);
  return offers;
}

function timer(
  transport: Pick<McpTransport, "broken">,
  { connection }: Server,
  stop: AbortSignal | undefined,
): Session["within"] {
  return (seconds, work) => {
    const ms = Math.min(seconds, connection.timeout_seconds) * 1000;
    return withDeadline(ms, async (deadline) => {
      const signal = stop ? AbortSignal.any([stop, deadline]) : deadline;
      // The SDK cancels a request whenever its signal fires, even long after the answer.
      const cancel = new AbortController();
      try {
        signal.throwIfAborted();
        return await unlessAborted(signal, work({ signal: cancel.signal, timeout: 2 * ms }));
      } catch (error) {
        if (signal.aborted) cancel.abort("The client stopped waiting.");
        // The SDK reports its own giving up in the same class, and with codes that servers use too.
        if (!(error instanceof McpError) || signal.aborted) throw error;
        throw transport.broken ?? new Declined(error.message);
      }
    });
  };
}

function buildHeaders(actor: Actor, { connection }: Server, token?: string): Record<string, string> {
  const { url, bearer_secret, headers = {} } = connection;
  const bearer = bearer_secret ? revealSecret(actor, bearer_secret, url) : token;
  return {
    ...Object.fromEntries(
      Object.entries(headers).map(([name, text]) => [name, fillSecrets(actor, text, url)]),
    ),
    ...(bearer && { Authorization: `Bearer ${bearer}` }),
  };
}
