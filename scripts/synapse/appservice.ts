import { randomBytes } from "node:crypto";
import { stringify } from "yaml";

export const DEFAULT_PREFIX = "dormouse";

export interface Tokens {
  asToken: string;
  hsToken: string;
}

/** What a homeserver and Dormouse must agree on. */
export interface Appservice extends Tokens {
  serverName: string;
  homeserverUrl: string;
  /** Where the homeserver reaches Dormouse. */
  url: string;
  prefix: string;
}

export function newTokens(): Tokens {
  return { asToken: randomBytes(32).toString("hex"), hsToken: randomBytes(32).toString("hex") };
}

/** The registration file for the homeserver. */
export function registrationYaml({ prefix, serverName, url, asToken, hsToken }: Appservice): string {
  const server = serverName.replace(/[.[\]]/g, "\\$&");
  return stringify({
    id: prefix,
    url,
    as_token: asToken,
    hs_token: hsToken,
    sender_localpart: `${prefix}_service`,
    rate_limited: false,
    namespaces: {
      users: [
        { exclusive: true, regex: `^@${prefix}:${server}$` },
        { exclusive: true, regex: `^@${prefix}_[^:]*:${server}$` },
      ],
      aliases: [],
      rooms: [],
    },
  });
}

/** The matching settings for Dormouse. */
export function matrixSettings(appservice: Appservice): Record<string, string> {
  return {
    MATRIX_HOMESERVER_URL: appservice.homeserverUrl,
    MATRIX_SERVER_NAME: appservice.serverName,
    MATRIX_AS_TOKEN: appservice.asToken,
    MATRIX_HS_TOKEN: appservice.hsToken,
    ...(appservice.prefix !== DEFAULT_PREFIX && { MATRIX_PREFIX: appservice.prefix }),
  };
}

/** Both sides append paths to the other's address, so it may not end in a slash, a query or a fragment. */
export function parseUrl(flag: string, text: string): string {
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol) || url.search || url.hash || url.username) {
    throw new Error(`${flag} must be an http or https address such as https://example.org, not "${text}".`);
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}
