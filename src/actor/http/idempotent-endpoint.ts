import { createHash } from "node:crypto";
import type { z } from "zod";
import type { Actor } from "../interfaces/actor.ts";
import type { Endpoint, EndpointInput, UploadPolicy } from "../interfaces/http.ts";
import { IdempotencyHeaders, runOnce } from "./idempotency.ts";
import { limitUploadBody } from "./upload.ts";

/** Has an endpoint with a JSON answer take an Idempotency-Key. */
export function withIdempotencyKey(endpoint: Endpoint): Endpoint {
  const { name, upload, headers } = endpoint;
  function run(actor: Actor, input: EndpointInput): unknown {
    const key = (input.headers as z.infer<typeof IdempotencyHeaders> | undefined)?.["idempotency-key"];
    if (key === undefined) return endpoint.run(actor, input);
    const hashed = upload && hashUpload(input.body as AsyncIterable<Uint8Array>, upload);
    return runOnce(actor, key, {
      run: () => endpoint.run(actor, { ...input, body: hashed?.body ?? input.body }),
      describe: async () =>
        JSON.stringify([name, input.params, input.query, hashed ? await hashed.digest() : input.body]),
    });
  }
  return { ...endpoint, headers: headers?.extend(IdempotencyHeaders.shape) ?? IdempotencyHeaders, run };
}

/** Hashes the bytes as they are read. `digest` reads whatever is left. */
function hashUpload(
  source: AsyncIterable<Uint8Array>,
  policy: UploadPolicy,
): { body: AsyncIterable<Uint8Array>; digest(): Promise<string> } {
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
