import { createHmac } from "node:crypto";
import {
  type AnyCall,
  type CallArguments,
  type Output,
  type RouteName,
  resolveRoute,
} from "../web/api/routes.ts";
import { Failure } from "./failure.ts";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** Parses a Dormouse's address as people type it. Plain HTTP is only for this computer, to protect keys and passwords. */
export function parseOrigin(given: string): string {
  const typed = given.trim();
  const local = LOOPBACK.test(URL.parse(`http://${typed}`)?.hostname ?? "");
  const url = URL.parse(typed.includes("://") ? typed : `${local ? "http" : "https"}://${typed}`);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new Failure("usage", `"${given}" is not an address such as https://dormouse.example.org.`);
  if (url.protocol === "http:" && !LOOPBACK.test(url.hostname))
    throw new Failure(
      "usage",
      `Use HTTPS when sending an API key or a password to a remote Dormouse, not ${url.origin}.`,
    );
  return url.origin;
}

/** Dormouse's HTTP API. Whatever goes wrong is thrown as a Failure. */
export class Api {
  readonly url: string;
  readonly #token: string | undefined;
  readonly #cookie: string | undefined;

  constructor(url: string, token?: string, cookie?: string) {
    // Otherwise fetch would quote the key in its error.
    if (token !== undefined && !/^[!-~]+$/.test(token))
      throw new Failure("denied", "The key or token is empty, or holds characters that none has.");
    this.url = parseOrigin(url);
    this.#token = token;
    this.#cookie = cookie;
  }

  async json<Name extends RouteName>(route: Name, ...call: CallArguments<Name>): Promise<Output<Name>> {
    const text = await this.text(route, ...call);
    try {
      return JSON.parse(text);
    } catch {
      throw new Failure("unreachable", `What answers at ${this.url} is not Dormouse.`);
    }
  }

  async text<Name extends RouteName>(route: Name, ...call: CallArguments<Name>): Promise<string> {
    const response = await this.send(route, ...call);
    return response.text().catch((error: unknown) => this.lost(error));
  }

  async send<Name extends RouteName>(route: Name, ...[given]: CallArguments<Name>): Promise<Response> {
    const call: AnyCall = given ?? {};
    const { params = {}, headers, signal } = call;
    // A URL would read these as another path.
    const odd = Object.values(params).find((value) => /^\.{0,2}$/.test(`${value}`));
    if (odd !== undefined) throw new Failure("usage", `"${odd}" is not an id.`);
    const [method, path] = resolveRoute(route, call);
    const { body = method === "POST" ? {} : undefined } = call;
    const raw = body instanceof Blob;
    const response = await fetch(new URL(path, this.url), {
      method,
      headers: {
        ...(this.#token && { Authorization: `Bearer ${this.#token}` }),
        ...(this.#cookie && { Cookie: this.#cookie }),
        ...(body !== undefined && !raw && { "Content-Type": "application/json" }),
        ...headers,
      },
      body: raw ? body : JSON.stringify(body),
      redirect: "manual",
      signal,
    }).catch((error: unknown) => this.lost(error));
    if (!response.ok) throw await this.#readFailure(response);
    return response;
  }

  socket(path: string): WebSocket {
    return new WebSocket(new URL(path, this.url), { headers: { Authorization: `Bearer ${this.#token}` } });
  }

  /** A digest that only the holder of the key could have made, or could test guesses against. */
  sign(text: string): string {
    return createHmac("sha256", this.#token ?? "")
      .update(text)
      .digest("hex");
  }

  /** For a connection that could not be made, or broke. */
  lost(error: unknown): never {
    const { cause, message } = error as { cause?: { code?: string; message?: string }; message: string };
    const reason = cause?.code ?? cause?.message ?? message;
    throw new Failure("unreachable", `Dormouse does not answer at ${this.url} (${reason}).`);
  }

  async #readFailure(response: Response): Promise<Failure> {
    const { status, headers } = response;
    const body = (await response.json().catch(() => null)) as {
      error?: { code?: string; message?: string };
    } | null;
    const { code, message } = body?.error ?? {};
    if (!message) {
      const elsewhere = headers.has("Location") ? `, and points to ${headers.get("Location")}` : "";
      return new Failure("unreachable", `${this.url} answers ${status}, not as Dormouse does${elsewhere}.`);
    }
    return new Failure(status === 401 || status === 403 ? "denied" : "failed", message, code);
  }
}
