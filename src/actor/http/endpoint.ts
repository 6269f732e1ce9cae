import { createHash } from "node:crypto";
import { z } from "zod";
import { UserError } from "../../platform/errors.ts";
import { checkCaller } from "../account/check-caller.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { Endpoint, EndpointInput, Route, UploadPolicy } from "../interfaces/http.ts";
import { IdempotencyHeaders, runOnce } from "./idempotency.ts";
import { type Bytes, limitUploadBody, queueUpload } from "./upload.ts";

/** The `response` of an endpoint that answers with server-sent events. */
export const EventStream = z.custom<ReadableStream<Uint8Array>>();

/** The `response` of an endpoint that sets its own status and headers. */
export const RawResponse = z.custom<Response>();

/** The `body` of an endpoint that takes the request's bytes as they arrive. Read it through `limitUploadBody`. */
export const Upload = z.custom<Bytes>();

export function invalidInput(error: z.core.$ZodError): UserError {
  const faults = error.issues.map(({ path, message }) =>
    path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message,
  );
  return new UserError("invalid", faults.slice(0, 5).join("; "));
}

/** For input that the router has not checked. */
export function parseInput<Value>(schema: z.ZodType<Value>, given: unknown): Value {
  const { data, error } = schema.safeParse(given);
  if (error) throw invalidInput(error);
  return data;
}

export const Timestamp = z.iso.datetime();

export function timestamp(epochMs: number): string {
  return new Date(epochMs).toISOString();
}

export function endpoint<Params, Query, Headers, Body, Output>(
  definition: Route<Params, Query, Headers, Body> & {
    response: z.ZodType<Output>;
    run(actor: Actor, input: EndpointInput<Params, Query, Headers, Body>): NoInfer<Output | Promise<Output>>;
  },
): Endpoint {
  const named: Endpoint = { ...definition, name: `${definition.method} ${definition.path}` };
  const { method, account, response } = named;
  // The other methods can be repeated as they are, and a stream cannot be stored.
  const takesKey = method === "post" && !account && response !== EventStream && response !== RawResponse;
  return takesKey ? withIdempotencyKey(withQueuedUpload(named)) : withQueuedUpload(named);
}

function withQueuedUpload(named: Endpoint): Endpoint {
  const { upload } = named;
  if (!upload) return named;
  return {
    ...named,
    run: (actor, input) =>
      queueUpload(actor, upload, input.body as Bytes, (body) =>
        named.run(actor, { ...input, body: stillAllowed(actor, { ...input, body }) }),
      ),
  };
}

/** Its sender can keep an upload open for as long as they like, and so past the revocation of their credential. */
async function* stillAllowed({ db }: Actor, { body, credential }: EndpointInput): AsyncGenerator<Uint8Array> {
  yield* body as Bytes;
  checkCaller(db, { credential, need: "nothing" });
}

/** Has an endpoint with a JSON answer take an Idempotency-Key. */
function withIdempotencyKey(named: Endpoint): Endpoint {
  const { name, upload, headers } = named;
  function run(actor: Actor, input: EndpointInput): unknown {
    const key = (input.headers as z.infer<typeof IdempotencyHeaders> | undefined)?.["idempotency-key"];
    if (key === undefined) return named.run(actor, input);
    const hashed = upload && hashUpload(input.body as Bytes, upload);
    return runOnce(actor, key, {
      run: () => named.run(actor, { ...input, body: hashed?.body ?? input.body }),
      describe: async () =>
        JSON.stringify([name, input.params, input.query, hashed ? await hashed.digest() : input.body]),
    });
  }
  return { ...named, headers: headers?.extend(IdempotencyHeaders.shape) ?? IdempotencyHeaders, run };
}

/** Hashes the bytes as they are read. `digest` reads whatever is left. */
function hashUpload(source: Bytes, policy: UploadPolicy): { body: Bytes; digest(): Promise<string> } {
  const sha = createHash("sha256");
  async function* pass(): AsyncGenerator<Uint8Array> {
    for await (const chunk of source) {
      sha.update(chunk);
      yield chunk;
    }
  }
  const body = pass();
  return {
    body,
    async digest() {
      for await (const _ of limitUploadBody(body, policy));
      return sha.digest("hex");
    },
  };
}
