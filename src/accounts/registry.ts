import type { z } from "zod";
import type { ActorBinding } from "../actor/index.ts";
import type { Agenda, Database, Job } from "../platform/index.ts";

/** What code that runs inside the Accounts object gets of it. */
export interface Registry {
  readonly env: ActorBinding;
  readonly db: Database;
  readonly agenda: Agenda;
}

export interface RegistryCall<Params = unknown, Query = unknown, Body = unknown> {
  params: Params;
  query: Query;
  body: Body;
  /** The origin that the request was sent to. */
  origin: string;
  headers: Headers;
}

/** An HTTP route whose input the router checks, and whose `run` runs in the Accounts object. */
export interface RegistryRoute<Params = unknown, Query = unknown, Body = unknown, Output = unknown> {
  method: "get" | "post" | "put" | "patch" | "delete";
  path: string;
  summary: string;
  /** With "session", `run` must call `requireSession` to identify the user. */
  access: "anyone" | "session" | "operator";
  /** Limits each IP address to a few calls a minute. Use it for routes that check a secret or are costly. */
  throttled?: boolean;
  params?: z.ZodObject & z.ZodType<Params>;
  query?: z.ZodObject & z.ZodType<Query>;
  body?: z.ZodType<Body>;
  status?: 200 | 201 | 302;
  response: z.ZodType<Output>;
  run(
    registry: Registry,
    call: RegistryCall<Params, Query, Body>,
  ): NoInfer<Output | Response | Promise<Output | Response>>;
}

const RETRY_MS = 30_000;

export function registryRoute<Params, Query, Body, Output>(
  definition: RegistryRoute<Params, Query, Body, Output>,
): RegistryRoute {
  return definition;
}

/** Runs a job while the caller waits. If the job fails or the object restarts, the agenda retries it. */
export async function runAtOnce(registry: Registry, job: Job<Registry>, ref: string): Promise<void> {
  const lane = `${job.name}:${ref}`;
  registry.agenda.schedule({ lane, job: job.name, ref }, Date.now() + RETRY_MS);
  await job.run(registry, ref, 0);
  registry.agenda.cancel(lane);
}
