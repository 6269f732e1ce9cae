// Request bodies that reach the Actor as streams. Its thread and memory are other accounts' too.

import { UserError } from "../../platform/errors.ts";
import { createJsonLimiter } from "../../platform/json-limits.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { UploadPolicy } from "../interfaces/http.ts";

export type Bytes = AsyncIterable<Uint8Array>;
type Release = (restMs?: number) => void;

/** An account has one body of more than this in memory at a time. The others wait, unread. */
const LARGE_BYTES = 512 * 1024;
/**
 * After a costly upload, the account's next one waits for this share of the time that it took, so that other accounts
 * get the thread.
 */
const REST_SHARE = 0.5;

const [forMemory, forThread] = [queue(), queue()];

export function checkUploadSize(bytes: number, { maxBytes, advice }: UploadPolicy): void {
  if (bytes <= maxBytes) return;
  throw new UserError(
    "too_large",
    `The request's body is over the limit of ${maxBytes / 2 ** 20} MB. ${advice}`,
  );
}

/** Holds a body to its limits, since a request need not state its length. */
export async function* limitUploadBody(body: Bytes, policy: UploadPolicy): AsyncGenerator<Uint8Array> {
  const checkShape = policy.maxValues ? createJsonLimiter("The request's body", policy.maxValues) : undefined;
  let bytes = 0;
  let excess: unknown;
  for await (const chunk of body) {
    bytes += chunk.length;
    checkUploadSize(bytes, policy);
    // The rest is read and dropped: a client that is still sending would see a closed connection, and no answer.
    if (excess) continue;
    try {
      checkShape?.(chunk);
    } catch (error) {
      excess = error;
    }
    yield chunk;
  }
  if (excess) throw excess;
}

/** Hands `use` the body, which pauses wherever it has to wait for the account's other uploads. */
export async function queueUpload<Result>(
  actor: Actor,
  { staged, costly }: UploadPolicy,
  body: Bytes,
  use: (body: Bytes) => Result | Promise<Result>,
): Promise<Result> {
  let leaveMemory: Release | undefined;
  let working: { leave: Release; since: number } | undefined;
  async function* waiting(): AsyncGenerator<Uint8Array> {
    let bytes = 0;
    for await (const chunk of body) {
      bytes += chunk.length;
      if (bytes > LARGE_BYTES && !staged) leaveMemory ??= await forMemory(actor);
      yield chunk;
    }
    if (costly) working = { leave: await forThread(actor), since: Date.now() };
  }
  try {
    return await use(waiting());
  } finally {
    leaveMemory?.();
    // Cloudflare's clock shows the time of CPU work only after the next I/O.
    if (working)
      await actor.db.$client.sync().finally(() => working?.leave(REST_SHARE * (Date.now() - working.since)));
  }
}

/** A lock for each account. Its holder can ask for a pause after release, which the next holder waits out. */
function queue(): (actor: Actor) => Promise<Release> {
  const last = new WeakMap<Actor, Promise<number>>();
  return async (actor) => {
    const before = last.get(actor);
    const { promise, resolve } = Promise.withResolvers<number>();
    last.set(actor, promise);
    const waitMs = ((await before) ?? 0) - Date.now();
    if (waitMs > 0) await scheduler.wait(waitMs);
    return (restMs = 0) => resolve(Date.now() + restMs);
  };
}
