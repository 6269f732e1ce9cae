import { refreshAuthorization } from "@modelcontextprotocol/sdk/client/auth.js";
import { OAuthError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import type {
  AuthorizationServerMetadata,
  OAuthClientInformationMixed,
  OAuthTokens,
} from "@modelcontextprotocol/sdk/shared/auth.js";
import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import { type Actor, registerSecretValue, revealSecret } from "../../../actor/index.ts";
import { guardedFetch } from "../../../platform/index.ts";
import { Outage } from "../client/health.ts";
import { singleFlight } from "../client/single-flight.ts";
import { type Server, sealedField } from "../servers.ts";

/** Who issues a server's tokens. It is fixed at sign-in, so a server cannot later have them sent elsewhere. */
export interface Authority {
  url: string;
  metadata: AuthorizationServerMetadata | undefined;
  client: OAuthClientInformationMixed;
  resource: string;
}

interface Tokens {
  authority: Authority;
  access: string;
  refresh: string | undefined;
  scope: string | undefined;
  renewAt: number | undefined;
}

const LIMITS = { maxBytes: 2 ** 16, timeoutMs: 10_000 };
/** Of a token's life. The rest is for clocks and for the request that carries it. */
const USED_SHARE = 0.9;
/** After any other error the refresh token may still be good. */
const FINAL_ERRORS = [
  "invalid_grant",
  "invalid_client",
  "unauthorized_client",
  "invalid_scope",
  "access_denied",
];

export const storedTokens = sealedField<Tokens>("tokens");
const flight = singleFlight<string | undefined>();

export async function accessToken(actor: Actor, server: Server): Promise<string | undefined> {
  const tokens = storedTokens.read(actor, server);
  if (!tokens) return undefined;
  registerSecretValue(actor, tokens.access);
  if (!tokens.refresh) return tokens.access;
  registerSecretValue(actor, tokens.refresh);
  return Date.now() < (tokens.renewAt ?? Infinity) ? tokens.access : renewToken(actor, server, tokens.access);
}

/**
 * A token in place of one that is spent, or nothing if the user must sign in. Refresh tokens are often good for one
 * use, and a second use ends the sign-in, so only one refresh runs at a time and stopping a turn does not abort it.
 */
export function renewToken(actor: Actor, server: Server, spent: string): Promise<string | undefined> {
  const stored = (): Tokens | undefined => storedTokens.read(actor, server);
  const tokens = stored();
  if (tokens?.access !== spent) return accessToken(actor, server);
  return flight(actor.db, `${server.id} ${spent}`, async () => {
    const issued = await fetchTokens(actor, server, tokens);
    // The user may have signed out, or in again, in the meantime.
    if (stored()?.access !== spent) return stored()?.access;
    if (issued) saveTokens(actor, server, tokens.authority, issued, tokens.scope);
    else storedTokens.write(actor, server, undefined);
    return issued?.access_token;
  });
}

export function saveTokens(
  actor: Actor,
  server: Server,
  authority: Authority,
  { access_token, refresh_token, expires_in, scope }: OAuthTokens,
  askedFor: string | undefined,
): void {
  storedTokens.write(actor, server, {
    authority,
    access: registerSecretValue(actor, access_token),
    refresh: refresh_token && registerSecretValue(actor, refresh_token),
    scope: scope ?? askedFor,
    renewAt: expires_in ? Date.now() + expires_in * 1000 * USED_SHARE : undefined,
  });
}

/** What each of the SDK's requests for a token takes. */
export function buildTokenOptions(
  actor: Actor,
  server: Server,
  { url, metadata, client, resource }: Authority,
): Pick<Authority, "metadata" | "resource"> & { clientInformation: Authority["client"]; fetchFn: FetchLike } {
  const named = server.connection.oauth?.client_secret;
  const secret = named ? revealSecret(actor, named, metadata?.token_endpoint ?? url) : client.client_secret;
  const clientInformation = { ...client, client_secret: secret && registerSecretValue(actor, secret) };
  return { metadata, resource, clientInformation, fetchFn: oauthFetch(actor, server) };
}

/** The addresses come from the server, so they pass the guard like any other. */
export function oauthFetch({ env }: Actor, server: Server): FetchLike {
  const send = guardedFetch(env, LIMITS);
  return async (url, init) => send(requireAsSecure(server, url), init);
}

export function requireAsSecure({ connection }: Server, address: string | URL): string {
  const { protocol, href } = new URL(address);
  if (protocol === "https:" || protocol === new URL(connection.url).protocol) return href;
  throw new Error(`${href} is not an https address.`);
}

async function fetchTokens(actor: Actor, server: Server, tokens: Tokens): Promise<OAuthTokens | undefined> {
  const { authority, refresh: refreshToken } = tokens;
  if (!refreshToken) return undefined;
  try {
    return await refreshAuthorization(authority.url, {
      ...buildTokenOptions(actor, server, authority),
      refreshToken,
    });
  } catch (error) {
    if (error instanceof OAuthError && FINAL_ERRORS.includes(error.errorCode)) return undefined;
    throw new Outage("failing", "Its sign-in service did not renew the token.", error);
  }
}
