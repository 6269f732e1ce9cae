import {
  discoverOAuthServerInfo,
  exchangeAuthorization,
  registerClient,
  startAuthorization,
} from "@modelcontextprotocol/sdk/client/auth.js";
import {
  checkResourceAllowed,
  resourceUrlFromServerUrl,
} from "@modelcontextprotocol/sdk/shared/auth-utils.js";
import { type Actor, registerSecretValue } from "../../../actor/index.ts";
import { hash, UserError } from "../../../platform/index.ts";
import { usesOAuth } from "../client/connection.ts";
import { describeError } from "../client/health.ts";
import { challenges } from "../client/session.ts";
import { singleFlight } from "../client/single-flight.ts";
import { reread, type Server, sealedField, UNTRIED, updateServer } from "../servers.ts";
import { newState } from "./sign-in-state.ts";
import {
  type Authority,
  buildTokenOptions,
  oauthFetch,
  requireAsSecure,
  saveTokens,
  storedTokens,
} from "./tokens.ts";

const VALID_MS = 30 * 60_000;

interface Pending {
  authority: Authority;
  state: string;
  verifier: string;
  redirectUri: string;
  scope: string | undefined;
  link: string;
  /** What the link was made for. */
  occasion: string;
}

interface Callback {
  state: string;
  code?: string | undefined;
  iss?: string | undefined;
  error?: string | undefined;
}

const pendingSignIn = sealedField<Pending>("signIn");
const flight = singleFlight<void>();

/** Asking again soon gives the same link, so that the one which the user already has stays good. */
export async function signInLink(actor: Actor, known: Server): Promise<{ url: string; expiresAt: number }> {
  const { db } = actor;
  const server = reread(db, known);
  const { name, origin, connection, signInExpiresAt } = server;
  if (!usesOAuth(connection))
    throw new UserError(
      "conflict",
      `"${name}" has its credentials ${connection.local ? "on its computer" : "in the configuration"}, and takes no sign-in.`,
    );
  if (!origin)
    throw new UserError("conflict", `Begin this sign-in with POST /api/mcp/servers/${name}/sign-in.`);

  const occasion = JSON.stringify([origin, challenges.read(actor, server)?.scope]);
  if (
    pendingSignIn.read(actor, server)?.occasion !== occasion ||
    signInExpiresAt < Date.now() + VALID_MS / 2
  ) {
    await flight(db, server.id, async () => {
      const pending = await begin(actor, server).catch((error: unknown) => {
        throw new UserError(
          "unavailable",
          `The sign-in to "${name}" could not begin: ${describeError(actor, error)}`,
        );
      });
      if (!pending)
        throw new UserError(
          "conflict",
          `"${name}" has not asked for a sign-in, and offers none. ${server.fault ?? "It works as it is."}`,
        );
      pendingSignIn.write(actor, server, { ...pending, occasion });
      updateServer(db, server, { signInExpiresAt: Date.now() + VALID_MS });
    });
  }
  return {
    url: pendingSignIn.read(actor, server)?.link ?? "",
    expiresAt: reread(db, server).signInExpiresAt,
  };
}

/** The state is spent before anything is awaited, so of two callbacks only one gets further. */
export async function finishSignIn(actor: Actor, server: Server, callback: Callback): Promise<void> {
  const pending = pendingSignIn.read(actor, server);
  if (!pending || hash("state", pending.state) !== hash("state", callback.state))
    throw new UserError("expired", "This sign-in link has been used or replaced. Ask for a new one.");
  pendingSignIn.write(actor, server, undefined);
  if (reread(actor.db, server).signInExpiresAt <= Date.now())
    throw new UserError("expired", "This sign-in link has expired. Ask for a new one.");

  const { authority, verifier, redirectUri, scope } = pending;
  const { code, iss, error = "no code" } = callback;
  if (!isFrom(authority, iss))
    throw new UserError(
      "forbidden",
      "The answer came from another sign-in service than the one that was asked.",
    );
  if (!code) throw new UserError("forbidden", `The sign-in was not completed (${error}).`);
  try {
    const tokens = await exchangeAuthorization(authority.url, {
      ...buildTokenOptions(actor, server, authority),
      authorizationCode: code,
      codeVerifier: registerSecretValue(actor, verifier),
      redirectUri,
    });
    saveTokens(actor, server, authority, tokens, scope);
  } catch (cause) {
    throw new UserError("unavailable", `The sign-in service gave no token: ${describeError(actor, cause)}`);
  }
  updateServer(actor.db, server, UNTRIED);
}

/** Each sign-in registers anew: a service that had dropped an old registration would tell only the user's browser. */
async function begin(actor: Actor, server: Server): Promise<Omit<Pending, "occasion"> | undefined> {
  const { url: serverUrl, oauth } = server.connection;
  const challenge = challenges.read(actor, server);
  const fetchFn = oauthFetch(actor, server);
  const discovery = discoverOAuthServerInfo(serverUrl, {
    resourceMetadataUrl: challenge?.metadataUrl ? new URL(challenge.metadataUrl) : undefined,
    fetchFn,
  });
  // A server that has not asked may still offer a sign-in, but its addresses are not guessed at.
  if (!challenge && !(await discovery.catch(() => undefined))?.authorizationServerMetadata) return undefined;
  const {
    authorizationServerUrl: url,
    authorizationServerMetadata: metadata,
    resourceMetadata,
  } = await discovery;
  // Otherwise a server could have the user fetch it a token that is good at another.
  const resource = resourceMetadata?.resource ?? resourceUrlFromServerUrl(serverUrl).href;
  if (!checkResourceAllowed({ requestedResource: serverUrl, configuredResource: resource }))
    throw new Error(`it asks for a token for ${resource}, which is not its own address.`);

  const wanted = oauth?.scopes ?? challenge?.scope?.split(" ") ?? resourceMetadata?.scopes_supported ?? [];
  const held = storedTokens.read(actor, server)?.scope?.split(" ") ?? [];
  const scope = [...new Set([...held, ...wanted])].join(" ") || undefined;
  // An address for each server keeps one service's code from being taken for another's.
  const redirectUri = `${server.origin}/api/mcp/callback/${server.name}`;
  if (!oauth?.client_id && metadata && !metadata.registration_endpoint)
    throw new Error(
      `its service does not register clients by itself. Register one there with the callback ${redirectUri}, and give it as oauth.client_id.`,
    );
  const client = oauth?.client_id
    ? { client_id: oauth.client_id }
    : await registerClient(url, {
        metadata,
        scope,
        fetchFn,
        clientMetadata: {
          client_name: "Dormouse",
          redirect_uris: [redirectUri],
          grant_types: ["authorization_code", "refresh_token"],
          response_types: ["code"],
          token_endpoint_auth_method: authMethodAmong(metadata?.token_endpoint_auth_methods_supported),
        },
      });
  const state = newState(actor);
  const { authorizationUrl, codeVerifier } = await startAuthorization(url, {
    metadata,
    clientInformation: client,
    redirectUrl: redirectUri,
    scope,
    state,
    resource,
  });
  const link = requireAsSecure(server, authorizationUrl);
  return {
    authority: { url, metadata, client, resource },
    state,
    verifier: codeVerifier,
    redirectUri,
    scope,
    link,
  };
}

/** RFC 9207: a service that promises to name itself in its answers must do so. */
function isFrom({ metadata }: Authority, iss: string | undefined): boolean {
  if (!metadata) return true;
  if (iss !== undefined) return iss === metadata.issuer;
  const promises: Record<string, unknown> = metadata;
  return promises.authorization_response_iss_parameter_supported !== true;
}

function authMethodAmong(supported: readonly string[] = []): string | undefined {
  return ["client_secret_basic", "client_secret_post", "none"].find((method) => supported.includes(method));
}
