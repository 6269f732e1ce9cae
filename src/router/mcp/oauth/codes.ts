// An authorization code carries what the user agreed to. Redeeming it makes an API key, which is the access token.

import { hash as digest } from "node:crypto";
import {
  type AccountId,
  type Actor,
  type Credential,
  createKey,
  disconnectRevoked,
  type Rpc,
  revokeKeys,
} from "../../../actor/index.ts";
import { hash, kv, UserError } from "../../../platform/index.ts";
import { readSignedPayload, signPayload } from "../../tokens.ts";

export const SCOPES = ["mcp", "mcp:read"] as const;

const PURPOSE = "oauth code";
const CODE_MS = 5 * 60_000;

interface Grant {
  scope: (typeof SCOPES)[number];
  keyName: string;
  /** The credential of the user who consented. If they sign out before the code is redeemed, it is void. */
  credential: Credential | undefined;
}

interface Code extends Grant {
  id: string;
  account: AccountId;
  until: number;
  /** A hash of the client and of PKCE's challenge. */
  holder: string;
  redirect: string;
}

/** The key issued for each redeemed code, kept until the code expires so that a replay can revoke it. */
const spent = kv<Record<string, { key: string; until: number }>>("oauth codes");

export function issueCode(
  { env, account }: Actor,
  request: { client_id: string; code_challenge: string; redirect_uri: string },
  grant: Grant,
): Promise<string> {
  return signPayload(env, PURPOSE, {
    ...grant,
    id: crypto.randomUUID(),
    account,
    until: Date.now() + CODE_MS,
    holder: hash(PURPOSE, request.client_id, request.code_challenge),
    redirect: request.redirect_uri,
  } satisfies Code);
}

export async function checkCode(
  env: object,
  request: { code: string; client_id: string; code_verifier: string; redirect_uri?: string | undefined },
): Promise<Code> {
  const code = await readSignedPayload<Code>(env, PURPOSE, request.code);
  if (!code || code.until <= Date.now())
    throw new UserError("expired", "The code is unknown or has expired.");
  if (code.holder !== hash(PURPOSE, request.client_id, digest("sha256", request.code_verifier, "base64url")))
    throw new UserError("forbidden", "The code was given for another client_id or code_verifier.");
  if (request.redirect_uri !== undefined && request.redirect_uri !== code.redirect)
    throw new UserError("forbidden", "The code was given for another redirect_uri.");
  return code;
}

export const redeem: Rpc<Code, string> = {
  name: "oauth.redeem",
  run(actor, { id, until, keyName, scope }) {
    const { db } = actor;
    const recent = Object.entries(spent.read(db) ?? {}).filter(([, use]) => use.until > Date.now());
    const earlier = new Map(recent).get(id);
    if (earlier) {
      revokeKeys(db, earlier.key);
      disconnectRevoked(actor);
    }
    if (earlier || until <= Date.now())
      throw new UserError("expired", "The code has been used, so the access that it gave has ended.");
    const { key, text } = createKey(actor, { name: keyName, scopes: [scope], expiresAt: null });
    spent.write(db, { ...Object.fromEntries(recent), [id]: { key: key.id, until } });
    return text;
  },
};
