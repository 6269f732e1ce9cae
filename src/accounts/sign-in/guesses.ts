// Limits on wrong passwords. They are per client, so that a stranger's guesses cannot lock the owner out.
import { and, eq, isNotNull } from "drizzle-orm";
import { parse, serialize } from "hono/utils/cookie";
import { type Database, hash } from "../../platform/index.ts";
import type { RegistryCall } from "../registry.ts";
import { account, user } from "../tables.ts";
import {
  clearTries,
  clientNetwork,
  readCount,
  type ThrottleRule,
  throttle,
  throttleAddress,
  writeCount,
} from "../throttle.ts";

/** From one client at one email address, whether or not it has an account. */
export const CLIENT_GUESS_LIMIT: ThrottleRule = { name: "password", most: 20, minutes: 15 };
/** At one email address, from all the clients together that have never signed in to it. */
export const STRANGER_GUESS_LIMIT: ThrottleRule = { name: "strangers-password", most: 100, minutes: 15 };

const COOKIE = "dormouse.browser";
const KNOWN_SECONDS = 180 * 24 * 60 * 60;

export interface Guess {
  /** The client that the attempt was counted against. */
  client: string;
  /** The client has signed in with the present password before. */
  known: boolean;
}

/** Counts a sign-in before its password is checked, or refuses it. */
export function countGuess(db: Database, email: string, headers: Headers): Guess {
  const password = findPasswordHash(db, email) ?? "";
  const [browser, network] = [browserKey(password, readCookie(headers)), networkKey(password, headers)];
  if (readCount(db, browser) > 0) {
    throttle(db, CLIENT_GUESS_LIMIT, browser);
    return { client: browser, known: true };
  }
  throttleAddress(db, "sign-in", headers);
  // The network key includes the password's hash, so that a password reset starts the count again.
  const client = `${email} ${network}`;
  throttle(db, CLIENT_GUESS_LIMIT, client);
  const known = readCount(db, network) > 0;
  if (!known) throttle(db, STRANGER_GUESS_LIMIT, email);
  return { client, known };
}

export function clearGuesses(db: Database, { client }: Guess): void {
  clearTries(db, CLIENT_GUESS_LIMIT, client);
}

/** Remembers a client that knows the password, until the password changes. Returns a cookie for its browser. */
export function rememberClient(
  db: Database,
  email: string,
  { headers, origin }: Pick<RegistryCall, "headers" | "origin">,
): string {
  const password = findPasswordHash(db, email);
  const id = readCookie(headers) || crypto.randomUUID();
  for (const key of password ? [browserKey(password, id), networkKey(password, headers)] : [])
    writeCount(db, key, 1, Date.now() + KNOWN_SECONDS * 1000);
  return serialize(COOKIE, id, {
    path: "/api/auth",
    maxAge: KNOWN_SECONDS,
    httpOnly: true,
    sameSite: "Strict",
    secure: origin.startsWith("https:"),
  });
}

function readCookie(headers: Headers): string {
  return parse(headers.get("Cookie") ?? "", COOKIE)[COOKIE]?.slice(0, 100) ?? "";
}

function browserKey(password: string, id: string): string {
  return hash("known-browser", password, id);
}

function networkKey(password: string, headers: Headers): string {
  return hash("known-network", password, clientNetwork(headers));
}

function findPasswordHash(db: Database, email: string): string | null | undefined {
  return db
    .select({ password: account.password })
    .from(account)
    .innerJoin(user, eq(user.id, account.userId))
    .where(and(eq(user.email, email), isNotNull(account.password)))
    .get()?.password;
}
