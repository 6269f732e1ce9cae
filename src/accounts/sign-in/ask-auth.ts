// Only the calls made through here reach better-auth, so none of its other routes is exposed.
import { z } from "zod";
import { UserError } from "../../platform/index.ts";
import { errorResponse } from "../../router/errors.ts";
import type { Registry, RegistryCall } from "../registry.ts";
import { getSignInProviders } from "../settings.ts";
import type { Auth } from "./auth.ts";

type Caller = Pick<RegistryCall, "origin" | "headers">;

const SignedIn = z.object({
  session: z.object({ id: z.string(), createdAt: z.coerce.date() }),
  user: z.object({ id: z.string(), name: z.string(), email: z.string() }),
});
export type SignedIn = z.infer<typeof SignedIn> & {
  /** Carries the cookie, if its life was extended. */ answer: Response;
};

const AuthErrorBody = z.object({ code: z.string().default("refused"), message: z.string() });

/** Replacements for those of better-auth's messages that do not say what to do. */
const ADVICE: Record<string, string> = {
  EMAIL_NOT_VERIFIED: "Confirm your address first. We have emailed you a link.",
  INVALID_PASSWORD: "The current password is wrong.",
  CREDENTIAL_ACCOUNT_NOT_FOUND: "This account has no password yet. A reset link sets one.",
  PASSKEY_NOT_FOUND: "That passkey belongs to no account here. Sign in another way.",
  CHALLENGE_NOT_FOUND: "That took too long, or was used already. Try again.",
  PROVIDER_NOT_FOUND: "That sign-in provider is not set up, or cannot be reached.",
};

const instances = new WeakMap<Registry, { origin: string; auth: Auth }>();

const RECENT_MS = 12 * 60 * 60_000;

export async function callAuth(
  registry: Registry,
  call: Caller,
  action: string,
  form?: object,
): Promise<Response> {
  const { origin } = call;
  const { createAuth } = await import("./auth.ts");
  const kept = instances.get(registry);
  const auth = kept?.origin === origin ? kept.auth : createAuth(registry, origin, []);
  instances.set(registry, { origin, auth });
  return send(auth, call, action, form);
}

/** Each call gets a new better-auth instance, since a shared one could hang for ever on a provider's discovery. */
export async function callProviderAuth(
  registry: Registry,
  call: Caller & { params: { id: string } },
  action: string,
  form?: object,
): Promise<Response> {
  const { createAuth } = await import("./auth.ts");
  const named = getSignInProviders(registry.env).filter(({ id }) => id === call.params.id);
  return send(createAuth(registry, call.origin, named), call, action, form);
}

function send(auth: Auth, call: Caller, action: string, form?: object): Promise<Response> {
  const { origin } = call;
  const headers = new Headers(call.headers);
  headers.delete("Content-Length");
  // The router has already rejected other origins, and clients other than browsers send no Origin.
  headers.set("Origin", origin);
  headers.set("Content-Type", "application/json");
  const request = form ? { method: "POST", headers, body: JSON.stringify(form) } : { headers };
  return auth.handler(new Request(`${origin}/api/auth/${action}`, request));
}

/** Responds with `body` and the cookies that better-auth set, or with its error in Dormouse's format. */
export async function relayAuthResponse(answer: Response, body: unknown = {}): Promise<Response> {
  if (answer.ok) return Response.json(body, { headers: getCookieHeaders(answer) });
  if (answer.status >= 500) throw new Error(`better-auth answered ${answer.status}.`);
  const { code, message } = AuthErrorBody.parse(await answer.json());
  return errorResponse(answer.status, code.toLowerCase(), ADVICE[code] ?? message);
}

export function getCookieHeaders(answer: Response): string[][] {
  return [
    ["Cache-Control", "no-store"],
    ...answer.headers.getSetCookie().map((cookie) => ["Set-Cookie", cookie]),
  ];
}

export async function findSession(registry: Registry, call: Caller): Promise<SignedIn | undefined> {
  const answer = await callAuth(registry, call, "get-session");
  const found = SignedIn.nullable().parse(await answer.json());
  return found ? { ...found, answer } : undefined;
}

export async function requireSession(registry: Registry, call: Caller): Promise<SignedIn> {
  const signedIn = await findSession(registry, call);
  if (!signedIn) throw new UserError("unauthorized", "Nobody is signed in.");
  return signedIn;
}

/** Guards what someone at a browser that was left signed in must not do, such as add a sign-in method. */
export async function requireRecentSession(registry: Registry, call: Caller): Promise<SignedIn> {
  const signedIn = await requireSession(registry, call);
  if (Date.now() - signedIn.session.createdAt.getTime() < RECENT_MS) return signedIn;
  throw new UserError(
    "forbidden",
    "This needs a sign-in from the last 12 hours. Sign out, and sign in again.",
  );
}
