import { z } from "zod";
import { type Actor, fillSecrets, redactOriginSecrets, tool } from "../../actor/index.ts";
import { OutcomeUnknown } from "../../agent/index.ts";
import { decodePlainText } from "../../platform/formats/document-text.ts";
import { guardedFetch, UserError } from "../../platform/index.ts";
import {
  contentType,
  describeFetchError,
  statusLine,
  TIMEOUT_MS,
  throwFetchError,
  WebAddress,
} from "./exchange.ts";

const LIMITS = { maxBytes: 2 ** 20, timeoutMs: TIMEOUT_MS };
/** Others are left out, since they may be credentials: a cookie, a token. */
const SHOWN_HEADERS = ["content-type", "location", "link", "etag", "retry-after"];

const Call = z.object({
  method: z.enum(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]).default("GET"),
  url: WebAddress,
  headers: z
    .array(z.string().refine((line) => /^[\w-]+:/.test(line), 'must be like "Name: value"'))
    .max(30)
    .optional()
    .describe('Each as "Name: value"'),
  body: z.string().max(500_000).optional(),
});

type Call = z.infer<typeof Call>;

export const httpRequest = tool({
  name: "http_request",
  description:
    "Call a web API, once the user approves. {{secret:NAME}} in the URL, a header or the body is filled in.",
  onDemand: true,
  parameters: Call,
  effect: "external",
  surface: "action",
  destination: (context, { url }) => ({ name: new URL(url).origin, chosen: context.isUserSuppliedUrl(url) }),
  async run({ actor, signal }, call) {
    const request = buildRequest(actor, call);
    // The approval is for this one request, so a redirect is reported and not followed.
    const response = await guardedFetch(actor.env, LIMITS)(request, { signal, redirect: "manual" }).catch(
      (error: unknown) => {
        throw error instanceof UserError ? error : new OutcomeUnknown(describeFetchError(error));
      },
    );
    const headers = SHOWN_HEADERS.filter((name) => response.headers.has(name)).map(
      (name) => `${name}: ${response.headers.get(name)}`,
    );
    const text = [`HTTP ${statusLine(response)}`, ...headers, "", await readBodyText(response)]
      .join("\n")
      .trim();
    return {
      text: redactOriginSecrets(actor, call.url, text),
      untrusted: true,
      failed: response.status >= 400,
    };
  },
});

function buildRequest(actor: Actor, { method, url, headers: lines = [], body }: Call): Request {
  const fill = (text: string, encode: (secret: string) => string = String): string =>
    text.replace(/\{\{\s*secret:\w+\s*\}\}/g, (placeholder) => encode(fillSecrets(actor, placeholder, url)));
  const headers = new Headers();
  for (const line of lines) {
    const colon = line.indexOf(":");
    const [name, value] = [line.slice(0, colon), fill(line.slice(colon + 1))];
    if (/[\r\n\0]/.test(value)) throw new Error(`the header ${name} holds a line break.`);
    // A secret is bound to the URL's origin, and a shared front end would route by this instead.
    if (name.toLowerCase() === "host") throw new Error("the header Host comes from the URL.");
    headers.append(name, value);
  }
  if (body && !headers.has("content-type") && /^\s*[[{](?!\{secret)/.test(body))
    headers.set("content-type", "application/json");
  return new Request(fill(url, encodeURIComponent), {
    method,
    headers,
    body: body ? fill(body, encoderFor(headers.get("content-type") ?? "")) : null,
  });
}

function encoderFor(type: string): (secret: string) => string {
  if (/json/i.test(type)) return (secret) => JSON.stringify(secret).slice(1, -1);
  return /x-www-form-urlencoded/i.test(type) ? encodeURIComponent : String;
}

/** The request has had its effect by now, so a body that cannot be read does not hide the status. */
async function readBodyText(response: Response): Promise<string> {
  return response
    .bytes()
    .then((bytes) => (bytes.length > 0 ? decodePlainText(bytes, contentType(response)) : ""), throwFetchError)
    .catch((error: Error) => `[The body was not read. ${error.message}]`);
}
