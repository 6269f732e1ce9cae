import type { z } from "zod";
import type { Credential } from "../account/credential.ts";
import type { AccountId } from "../account/identity.ts";
import type { RequiredScope } from "../account/scopes.ts";
import type { Actor } from "./actor.ts";
import type { Command } from "./command.ts";
import type { ActorBinding, Rpc } from "./rpc.ts";

/** A route that belongs to no account, such as a channel's webhook. It runs in the Worker, and finds its own Actors. */
export interface PublicRoute {
  path: string;
  /** By default only POST. */
  methods?: readonly ("get" | "post")[];
  summary: string;
  /** With `anyone`, `run` must check who is calling. */
  access: "anyone" | "operator";
  /** For the OpenAPI document. `RawResponse` if it is not JSON. */
  response: z.ZodType;
  /** A Response is sent as it is, and anything else as JSON. */
  run(call: WorkerCall): Promise<object>;
}

export interface WorkerCall {
  env: ActorBinding;
  request: Request;
  /** The table that serves every channel. */
  commands: readonly Command[];
}

export interface Route<Params, Query, Headers, Body> {
  method: "get" | "post" | "put" | "patch" | "delete";
  /** In OpenAPI's spelling: /api/memories/{id}. */
  path: string;
  summary: string;
  /** What an API key must be allowed. By default `all`, so that a new route is never open by accident. */
  scope?: RequiredScope;
  params?: z.ZodObject & z.ZodType<Params>;
  query?: z.ZodObject & z.ZodType<Query>;
  headers?: z.ZodObject & z.ZodType<Headers>;
  body?: z.ZodType<Body>;
  /** For a body too large to be parsed by the router and then copied to the Actor. `body` is then `Upload`. */
  upload?: UploadPolicy;
  status?: 200 | 201 | 202;
  /** For a route that a browser is redirected to, with no token: whose Actor it is for. `run` must check the rest. */
  account?(input: { params: Params; query: Query }, env: object): AccountId;
}

export interface EndpointInput<Params = unknown, Query = unknown, Headers = unknown, Body = unknown> {
  params: Params;
  query: Query;
  headers: Headers;
  body: Body;
  /** Where the caller reached Dormouse. */
  origin: string;
  /** The Actor has checked it. A route that names its own `account` has none. */
  credential?: Credential | undefined;
}

/** A route that users call over HTTP. The router checks the token and the input, and `run` runs in their Actor. */
export interface Endpoint extends Route<unknown, unknown, unknown, unknown>, Rpc<EndpointInput> {
  response: z.ZodType;
}

export interface UploadPolicy {
  /** With `schema`, for the OpenAPI document only: the endpoint checks what it reads. */
  type: string;
  schema: z.ZodType;
  maxBytes: number;
  /** For JSON, whose shape is then checked as it arrives. */
  maxValues?: number;
  /** What to do about a larger one. */
  advice: string;
  /** It goes to storage as it arrives, and is never in memory whole. */
  staged?: true;
  /** What is done with it can keep the thread for long. */
  costly?: true;
}

/** A path at which users open a WebSocket to their Actor. */
export interface SocketRoute {
  path: string;
  summary: string;
  scope: RequiredScope;
  /** Called once the socket is accepted, and before its client knows. */
  onOpen?(actor: Actor, socket: WebSocket): void;
  /** For each message but "ping". The caller's credential has been checked again. */
  onMessage?(actor: Actor, socket: WebSocket, message: string | ArrayBuffer): void | Promise<void>;
  /** Sent before a socket is closed for its credential. A client can take seconds to report the close itself. */
  closingMessage?: string;
  onClose?(actor: Actor, socket: WebSocket): void;
}

/** The WebSockets that the runtime holds open while the Actor sleeps. */
export interface OpenSockets {
  /** The open sockets of a path that may be sent to. Any whose credential has lapsed is closed on the way. */
  at(path: string): WebSocket[];
  /** Makes no query, so it is safe to ask in the middle of a write. */
  hasAny(path: string): boolean;
  /** Gives a socket a name that lasts through hibernation. */
  name(socket: WebSocket, name: string): void;
  named(path: string, name: string): WebSocket | undefined;
  closeRevoked(): void;
}

/** What a plugin serves over HTTP. */
export interface Http {
  endpoints?: readonly Endpoint[];
  sockets?: readonly SocketRoute[];
  routes?: readonly PublicRoute[];
}
