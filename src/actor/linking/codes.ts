// A code is an account, 80 random bits and a check, in hex. It fits the 64 characters of a deep link.
import { randomBytes } from "node:crypto";
import type { Database } from "../../platform/db/database.ts";
import { kv } from "../../platform/db/kv.ts";
import { UserError } from "../../platform/errors.ts";
import { hash } from "../../platform/hash.ts";
import { type AccountId, accountId } from "../account/identity.ts";
import { encryptionSettings } from "../account/sealing.ts";
import type { Link } from "../account/tables.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { Rpc } from "../interfaces/rpc.ts";
import { addLink, findLink, type Identity, listLinks } from "./links.ts";

export const LINK_CODE_MINUTES = 15;
const MAX_LINKS = 20;
const CODE = /\b([0-9a-f]{32})([0-9a-f]{20})([0-9a-f]{8})\b/;

export interface LinkCode {
  home: AccountId;
  secret: string;
}

/** An account has one code at a time, and keeps only its hash. */
const issued = kv<{ hash: string; expiresAt: number }>("link-code");

export function issueLinkCode({ db, env, account }: Actor): { code: string; expiresAt: number } {
  const code = { home: account, secret: randomBytes(10).toString("hex") };
  const expiresAt = Date.now() + LINK_CODE_MINUTES * 60_000;
  issued.write(db, { hash: hashLinkCode(code), expiresAt });
  return { code: `${code.home}${code.secret}${computeChecksum(env, code)}`, expiresAt };
}

export function cancelLinkCode(db: Database): void {
  issued.clear(db);
}

/** The code in a text, if it is one that this deployment made. So a guess or a typo wakes no account. */
export function parseLinkCode(env: object, text: string): LinkCode | undefined {
  const [, home = "", secret = "", check] = CODE.exec(text.toLowerCase()) ?? [];
  const code = { home: home as AccountId, secret };
  return check === computeChecksum(env, code) ? code : undefined;
}

/** Matches the codes of one account. */
export function buildLinkCodePattern(home: AccountId): RegExp {
  return new RegExp(`${home}[0-9a-f]{28}`, "gi");
}

export const checkLinkCode: Rpc<LinkCode, void> = {
  name: "link.check",
  run: ({ db }, code) => requireLive(db, code),
};

/** For a code that others have seen. */
export const voidLinkCode: Rpc<LinkCode, void> = {
  name: "link.void",
  run({ db }, code) {
    if (issued.read(db)?.hash === hashLinkCode(code)) issued.clear(db);
  },
};

/** The one step that makes a link. Only a channel that has verified the person may ask for it. */
export const redeemLinkCode: Rpc<Identity & Pick<Link, "askedIn"> & { code: LinkCode }, void> = {
  name: "link.redeem",
  run(actor, { code, channel, subject, askedIn }) {
    const { db } = actor;
    const account = accountId(channel, subject);
    const earlier = findLink(db, account);
    if (earlier?.code === hashLinkCode(code) && !earlier.removed) return;
    requireLive(db, code);
    if (earlier?.removed)
      throw new UserError("conflict", `${subject} is still being unlinked. Try again in a moment.`);
    if (earlier) throw new UserError("conflict", `${subject} is linked to that account already.`);
    if (listLinks(db).length >= MAX_LINKS)
      throw new UserError("conflict", `An account can have ${MAX_LINKS} links. Remove one first.`);
    db.transaction(() => {
      issued.clear(db);
      addLink(actor, { account, channel, subject, askedIn, code: hashLinkCode(code), at: Date.now() });
    });
  },
};

function requireLive(db: Database, code: LinkCode): void {
  const live = issued.read(db);
  if (live?.hash === hashLinkCode(code) && live.expiresAt > Date.now()) return;
  throw new UserError(
    "expired",
    `That code has been used or replaced, or is over ${LINK_CODE_MINUTES} minutes old. Send /link in the web chat for a new one.`,
  );
}

function hashLinkCode({ secret }: LinkCode): string {
  return hash("link-code", secret);
}

function computeChecksum(env: object, { home, secret }: LinkCode): string {
  const { AUTH_SECRET = "", ENCRYPTION_KEY = AUTH_SECRET } = encryptionSettings(env);
  return hash("link-check", ENCRYPTION_KEY, home, secret).slice(0, 8);
}
