// Anyone may register, so nothing is stored: a client's id is its registration, signed.
import { z } from "zod";
import { UserError } from "../../../platform/index.ts";
import { readSignedPayload, signPayload } from "../../tokens.ts";

const PURPOSE = "oauth client";
const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];
/** Schemes that a browser would run or show itself. Any other scheme opens the app that owns it. */
const NOT_AN_APP = /^(about|blob|data|file|filesystem|ftp|javascript|vbscript|view-source|wss?):$/;

const RedirectUri = z
  .string()
  .max(500)
  .refine(canReturnTo, "must be https, http on loopback, or an app's own scheme, and have no fragment");

export const Registration = z.object({
  client_name: z.string().max(1000).nullish(),
  redirect_uris: z.array(RedirectUri).min(1).max(10),
});

export interface Client {
  /** The name that the client gave itself. It is not verified. */
  name: string;
  uris: string[];
}

export function registerClient(
  env: object,
  { client_name, redirect_uris }: z.infer<typeof Registration>,
): Promise<string> {
  const name = client_name
    ?.replace(/[\p{C}\s]+/gu, " ")
    .trim()
    .slice(0, 60)
    .toWellFormed();
  return signPayload(env, PURPOSE, { name: name || "An MCP client", uris: redirect_uris } satisfies Client);
}

export async function readClient(env: object, id: string): Promise<Client> {
  const client = await readSignedPayload<Client>(env, PURPOSE, id);
  if (client) return client;
  throw new UserError(
    "invalid",
    "The app is not registered with this Dormouse. Remove Dormouse from it, and add it again.",
  );
}

/** The port of a loopback redirect is ignored, since a local app listens on whichever is free. */
export function returnsTo({ uris }: Client, uri: string): boolean {
  const comparable = (given: string): string => {
    const url = URL.parse(given);
    if (url?.protocol !== "http:") return given;
    url.port = "";
    return url.href;
  };
  return uris.map(comparable).includes(comparable(uri));
}

/** Describes the redirect's target for the consent page. */
export function describeRedirect(uri: string): string {
  const { protocol, hostname, host } = new URL(uri);
  if (!/^https?:$/.test(protocol)) return `the app on this device that opens ${protocol} links`;
  return LOOPBACK.includes(hostname) ? "an app on this device" : host;
}

function canReturnTo(uri: string): boolean {
  const url = URL.parse(uri);
  if (!url || uri.includes("#") || url.username || url.password) return false;
  return url.protocol === "http:" ? LOOPBACK.includes(url.hostname) : !NOT_AN_APP.test(url.protocol);
}
