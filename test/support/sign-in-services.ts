import { createHash } from "node:crypto";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { vi } from "vitest";
import { serve } from "./serve.ts";

/** A mail service with Resend's protocol. Of the next sends it refuses `failures`, and loses the answer to `lost`. */
export async function startMail() {
  const mail = { sent: [], failures: 0, lost: 0, requests: 0 };
  const bodies = new Map();
  const { url, stop } = await serve(async (request) => {
    const letter = await request.json();
    mail.requests++;
    const refuse = (statusCode, name) =>
      Response.json({ statusCode, name, message: `Not sent to ${letter.to}` }, { status: statusCode });
    if (request.headers.get("Authorization") !== "Bearer the-mail-key")
      return refuse(401, "validation_error");
    if (mail.failures > 0 && mail.failures--) return refuse(429, "daily_quota_exceeded");
    const key = request.headers.get("Idempotency-Key") ?? crypto.randomUUID();
    if (!bodies.has(key)) mail.sent.push(letter);
    else if (bodies.get(key) !== JSON.stringify(letter)) return refuse(409, "invalid_idempotent_request");
    bodies.set(key, JSON.stringify(letter));
    if (mail.lost > 0 && mail.lost--) return new Response("Gateway Timeout", { status: 504 });
    return Response.json({ id: crypto.randomUUID() });
  });
  const to = (address) => mail.sent.filter(({ to }) => to[0] === address);
  return Object.assign(mail, {
    stop,
    to,
    settings: { MAIL_API_URL: url, MAIL_API_KEY: "the-mail-key", MAIL_FROM: "Dormouse <hello@example.org>" },
    /** Waits for a link of one kind to an address, and returns the newest. */
    link: (address, purpose) =>
      vi.waitFor(
        () => {
          const [url, code] = to(address)
            .map(({ text }) => new RegExp(`http\\S+#${purpose}=(\\w+)`).exec(text))
            .findLast(Boolean);
          return { url, code };
        },
        { timeout: 45_000 },
      ),
  });
}

/** An OpenID Connect provider that insists on its secret and on PKCE. It signs in `person`, or refuses if there is none. */
export async function startProvider() {
  const { publicKey, privateKey } = await generateKeyPair("RS256");
  const codes = new Map();
  const provider = { person: undefined, hangs: false, hung: 0 };
  const routes = {
    "/.well-known/openid-configuration": () =>
      Response.json({
        issuer: url,
        authorization_endpoint: `${url}/authorize`,
        token_endpoint: `${url}/token`,
        jwks_uri: `${url}/keys`,
        id_token_signing_alg_values_supported: ["RS256"],
      }),
    "/keys": async () => Response.json({ keys: [await exportJWK(publicKey)] }),
    "/authorize"(request) {
      const asked = Object.fromEntries(new URL(request.url).searchParams);
      const code = crypto.randomUUID();
      codes.set(code, { ...asked, person: provider.person });
      const outcome = provider.person
        ? { code }
        : { error: "access_denied", error_description: "Words of the provider" };
      return Response.redirect(
        `${asked.redirect_uri}?${new URLSearchParams({ state: asked.state, ...outcome })}`,
      );
    },
    async "/token"(request) {
      const form = new URLSearchParams(await request.text());
      const { code_challenge, nonce, person } = codes.get(form.get("code"));
      const proof = createHash("sha256").update(form.get("code_verifier")).digest("base64url");
      if (form.get("client_secret") !== "the-client-secret")
        return Response.json({ error: "invalid_client" }, { status: 401 });
      if (proof !== code_challenge) return Response.json({ error: "invalid_grant" }, { status: 400 });
      const id_token = await new SignJWT({
        iss: url,
        aud: "dormouse",
        nonce,
        email_verified: true,
        ...person,
      })
        .setProtectedHeader({ alg: "RS256" })
        .setIssuedAt()
        .setExpirationTime("5m")
        .sign(privateKey);
      return Response.json({ access_token: "the-access-token", token_type: "Bearer", id_token });
    },
  };
  const { url, stop } = await serve((request) =>
    provider.hangs ? new Promise(() => provider.hung++) : routes[new URL(request.url).pathname](request),
  );
  const settings = {
    OAUTH_ISSUER: url,
    OAUTH_CLIENT_ID: "dormouse",
    OAUTH_CLIENT_SECRET: "the-client-secret",
    OAUTH_NAME: "Example",
  };
  return Object.assign(provider, { stop, settings });
}
