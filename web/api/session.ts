import { ApiError, cancelRequests, hasStatus, NO_TIME_LIMIT, publicApi, request } from "./request.ts";
import type { AnyCall, CallArguments, Output, RouteName } from "./routes.ts";
import { stored } from "./stored.ts";

export type Person = Omit<Output<"GET /api/auth/token">["user"], "account"> & {
  /** Absent from what version 0.1.0 stored in the browser. */
  account?: string;
};

interface Session {
  state: "new" | "signed-in" | "signed-out" | "deleted" | "ended";
  /** Kept when a session ends by itself, so that the same person finds their drafts again. */
  user: Person | null;
}

interface Grant {
  token: string;
  user: Person;
  renewAt: number;
}

/** How long signing out waits for running calls before it cancels them. */
const GRACE_MS = 3000;

/** Decides only which screen to show first. The cookie authenticates, and the first API call checks it. */
export const useSession = stored<Session>("session", { state: "new", user: null });

/** The JWT is kept in memory only. */
let grant: Grant | undefined;
let renewal: Promise<Grant> | undefined;
let leaving: Promise<unknown> | undefined;
const underWay = new Set<Promise<unknown>>();

onSessionEnd(() => {
  grant = undefined;
});

export function onSessionEnd(listener: () => void): void {
  useSession.subscribe((now, before) => {
    const same = now.state === before.state && isSamePerson(now.user, before.user);
    if (before.state === "signed-in" && !same) listener();
  });
}

/** Called when someone signs out or another takes their place, but not when their session merely ends. */
export function onUserLeave(listener: () => void): void {
  useSession.subscribe((now, before) => {
    if (before.user && !isSamePerson(before.user, now.user)) listener();
  });
}

/** Compares account ids where known, since a deleted account's email address can be used again. */
function isSamePerson(a: Person | null, b: Person | null): boolean {
  return a?.account && b?.account ? a.account === b.account : a?.email === b?.email;
}

/** Starts the session whose cookie was just set. */
export async function enter(): Promise<void> {
  grant = await fetchGrant();
  useSession.setState({ state: "signed-in", user: grant.user });
}

export function signOut(): Promise<void> {
  return leaveBy("signed-out", () => request("POST /api/auth/sign-out"));
}

export function deleteAccount(): Promise<void> {
  return leaveBy("deleted", () => withToken("DELETE /api/account", NO_TIME_LIMIT));
}

/** Signs out or deletes the account. That revokes the tokens at once, so running calls must finish first. */
function leaveBy(state: Session["state"], call: () => Promise<unknown>): Promise<void> {
  const left = settleCalls()
    .then(call)
    .then(() => void useSession.setState({ state, user: null }));
  leaving = Promise.allSettled([left]).then(() => {
    leaving = undefined;
  });
  return left;
}

async function settleCalls(): Promise<void> {
  const grace = new Promise((resolve) => setTimeout(resolve, GRACE_MS));
  await Promise.race([Promise.allSettled(underWay), grace]);
  if (underWay.size > 0) cancelRequests();
}

/** Wraps each call that needs the session, so that calls and signing out never overlap. */
export async function inSession<Answer>(call: () => Promise<Answer>): Promise<Answer> {
  while (leaving) await leaving;
  if (!useSession.getState().user) throw new ApiError(401, "You have signed out.");
  const answer = call().finally(() => underWay.delete(answer));
  underWay.add(answer);
  return answer;
}

/** Calls a route as the signed-in user, and returns its JSON. */
export async function api<Name extends RouteName>(
  route: Name,
  ...[call]: CallArguments<Name>
): Promise<Output<Name>> {
  return (await requestInSession(route, call)).json();
}

/** Like `api`, for a route that answers with a file or a stream, or whose headers matter. */
export function rawApi<Name extends RouteName>(
  route: Name,
  ...[call]: CallArguments<Name>
): Promise<Response> {
  return requestInSession(route, call);
}

/** Sends the credential that the route takes: the cookie, an operator's token or the user's token. */
export async function requestInSession(route: RouteName, call: AnyCall = {}): Promise<Response> {
  if (route.includes(" /api/auth/")) return inSession(() => request(route, call));
  if (!route.includes(" /api/operator/")) return inSession(() => withToken(route, call));
  const { token } = await api("GET /api/auth/operator-token");
  return inSession(() => request(route, { ...call, headers: { Authorization: `Bearer ${token}` } }));
}

async function withToken(route: RouteName, call: AnyCall): Promise<Response> {
  const send = (bearer: string): Promise<Response> =>
    request(route, { ...call, headers: { ...call.headers, Authorization: `Bearer ${bearer}` } });
  const held = heldToken();
  if (held) {
    try {
      return await send(held);
    } catch (error) {
      if (!hasStatus(error, 401)) throw error;
    }
  }
  return send(await freshToken());
}

export async function token(): Promise<string> {
  return heldToken() ?? freshToken();
}

export async function freshToken(): Promise<string> {
  renewal ??= renew().finally(() => {
    renewal = undefined;
  });
  return (await renewal).token;
}

function heldToken(): string | undefined {
  return grant && Date.now() < grant.renewAt ? grant.token : undefined;
}

async function renew(): Promise<Grant> {
  const fresh = await fetchGrant().catch((error: unknown) => {
    if (!hasStatus(error, 401)) throw error;
  });
  const { state, user } = useSession.getState();
  // Another tab may have signed in as someone else, and this user's messages must not go to that account.
  if (fresh && isSamePerson(fresh.user, user)) {
    if (!user?.account) useSession.setState({ user: fresh.user });
    grant = fresh;
    return fresh;
  }
  if (state === "signed-in") useSession.setState({ state: "ended" });
  throw new ApiError(401, "Your session had ended.");
}

async function fetchGrant(): Promise<Grant> {
  const { token, user, expiresIn } = await publicApi("GET /api/auth/token");
  return { token, user, renewAt: Date.now() + (expiresIn - 30) * 1000 };
}
