import {
  type CryptoKey,
  createRemoteJWKSet,
  decodeJwt,
  errors,
  type JWTPayload,
  type JWTVerifyGetKey,
  jwtVerify,
  SignJWT,
} from "jose";
import type { VerifiedCaller } from "../actor/account/credential.ts";
import { type AccountId, accountId, MAX_NAME_LENGTH } from "../actor/account/identity.ts";
import { UserError } from "../platform/errors.ts";
import { issuerSettings, secretSettings } from "./settings.ts";

export type Role = "user" | "operator";

/** The `iss` of Dormouse's own tokens, and the label of their accounts. */
const BUILT_IN = "dormouse";
/** The label of the outside issuer's accounts, whatever its URL. */
export const OUTSIDE = "outside";
export const TOKEN_SECONDS = 15 * 60;
const CLAIMS = { requiredClaims: ["sub", "exp"] };

let secretKeyCache: { secret: string; key: CryptoKey } | undefined;
let keySetCache: { url: string; keys: ReturnType<typeof createRemoteJWKSet> } | undefined;

/** The account of a user of the built-in sign-up. */
export function builtInAccount(subject: string): AccountId {
  return accountId(BUILT_IN, subject);
}

/**
 * Dormouse's own tokens are signed with AUTH_SECRET, so checking one never wakes the Accounts object. A token with a
 * `session` ends when that session is revoked.
 */
export async function issueToken(
  env: object,
  role: Role,
  subject: string,
  session?: string,
  name?: string,
): Promise<string> {
  return new SignJWT({ sid: session, name: oneLine(name) })
    .setProtectedHeader({ alg: "HS256" })
    .setIssuer(BUILT_IN)
    .setAudience(role)
    .setSubject(subject)
    .setIssuedAt()
    .setExpirationTime(`${TOKEN_SECONDS}s`)
    .sign(await secretKey(env));
}

/** Verifies a JWT and returns its account. Only the built-in issuer can issue an operator's token. */
export async function readToken(env: object, role: Role, token: string): Promise<VerifiedCaller> {
  try {
    const own = decodeJwt(token).iss === BUILT_IN || role === "operator";
    const claims = own ? await verifyOwn(env, role, token) : await verifyOutside(env, token);
    const { sub, iat, exp = 0, sid, name } = claims;
    if (typeof sub !== "string" || sub === "") throw new errors.JWTInvalid('its "sub" claim names nobody');
    return {
      account: accountId(own ? BUILT_IN : OUTSIDE, sub),
      credential: {
        kind: "token",
        issuedAt: iat === undefined ? undefined : iat * 1000,
        expiresAt: exp * 1000,
        session: typeof sid === "string" ? sid : undefined,
        name: oneLine(name),
      },
    };
  } catch (error) {
    if (error instanceof errors.JWTExpired) throw new UserError("unauthorized", "The token has expired.");
    if (error instanceof errors.JOSEError)
      throw new UserError("unauthorized", `The token was refused: ${error.message}.`);
    throw error;
  }
}

function oneLine(name: unknown): string | undefined {
  if (typeof name !== "string") return undefined;
  return (
    name
      .replace(/[\s\p{Cc}]+/gu, " ")
      .trim()
      .slice(0, MAX_NAME_LENGTH)
      .toWellFormed() || undefined
  );
}

/** Signs data for a client to send back later. The client can read it, but cannot alter it or use it as a token. */
export async function signPayload(env: object, purpose: string, note: object): Promise<string> {
  return new SignJWT({ note })
    .setProtectedHeader({ alg: "HS256" })
    .setAudience(purpose)
    .sign(await secretKey(env));
}

/** Returns undefined unless `signPayload` signed it for this purpose. */
export async function readSignedPayload<Note>(
  env: object,
  purpose: string,
  signed: string,
): Promise<Note | undefined> {
  const key = await secretKey(env);
  const options = { algorithms: ["HS256"], audience: purpose };
  const verified = await jwtVerify<{ note: Note }>(signed, key, options).catch(() => {});
  return verified?.payload.note;
}

async function verifyOwn(env: object, role: Role, token: string): Promise<JWTPayload> {
  const options = { ...CLAIMS, algorithms: ["HS256"], issuer: BUILT_IN, audience: role };
  return (await jwtVerify(token, await secretKey(env), options)).payload;
}

async function verifyOutside(env: object, token: string): Promise<JWTPayload> {
  const outside = issuerSettings(env);
  if (!outside) throw new errors.JWTInvalid("its issuer is not trusted here");
  const { payload } = await jwtVerify(token, remoteKeys(outside.AUTH_JWKS_URL), {
    ...CLAIMS,
    algorithms: ["ES256", "RS256", "EdDSA"],
    issuer: outside.AUTH_ISSUER,
    audience: outside.AUTH_AUDIENCE,
  });
  return payload;
}

/** An issuer that is down is not the caller's fault, and must not look like a bad token. */
function remoteKeys(url: string): JWTVerifyGetKey {
  if (keySetCache?.url !== url) keySetCache = { url, keys: createRemoteJWKSet(new URL(url)) };
  const { keys } = keySetCache;
  return (header, token) =>
    keys(header, token).catch((error: unknown) => {
      if (error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JWKSMultipleMatchingKeys)
        throw error;
      throw new UserError("unavailable", "The issuer's keys could not be read from AUTH_JWKS_URL.");
    });
}

async function secretKey(env: object): Promise<CryptoKey> {
  const secret = secretSettings(env).AUTH_SECRET;
  if (secretKeyCache?.secret !== secret) {
    // Prefixed, because better-auth signs cookies with the bare secret.
    const bytes = new TextEncoder().encode(`tokens:${secret}`);
    const algorithm = { name: "HMAC", hash: "SHA-256" };
    const key = await crypto.subtle.importKey("raw", bytes, algorithm, false, ["sign", "verify"]);
    secretKeyCache = { secret, key };
  }
  return secretKeyCache.key;
}
