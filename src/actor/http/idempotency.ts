// A call that is sent again with the same Idempotency-Key gets the first answer, and does nothing.
import { eq, isNotNull, lt, lte } from "drizzle-orm";
import { z } from "zod";
import type { Database } from "../../platform/db/database.ts";
import { UserError } from "../../platform/errors.ts";
import { hash } from "../../platform/hash.ts";
import { seal, unseal } from "../account/sealing.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { Eraser } from "../interfaces/eraser.ts";
import { idempotencyKeys } from "./tables.ts";

const KEPT_MS = 24 * 60 * 60_000;
const MAX_KEYS = 10_000;
const MAX_ANSWER_LENGTH = 65_536;

export const IdempotencyHeaders = z.object({
  "idempotency-key": z
    .string()
    .min(1)
    .max(255)
    .optional()
    .describe("A random string. The same call sent again with it within 24 hours takes effect only once"),
});

type Host = Pick<Actor, "db" | "env" | "account">;
type StoredCall = typeof idempotencyKeys.$inferSelect;

export interface Repeatable<Output> {
  run(): Output | Promise<Output>;
  /** What was asked for, as text. It is called after `run`, or in its place. */
  describe(): string | Promise<string>;
}

const running = new WeakMap<Database, Map<string, Promise<unknown>>>();

/** A repeat that comes while the first call is running waits for it. A call that was refused can be tried again. */
export async function runOnce<Output>(host: Host, key: string, call: Repeatable<Output>): Promise<Output> {
  const calls = running.getOrInsert(host.db, new Map());
  while (calls.has(key)) await calls.get(key)?.catch(() => {});
  const answer = runOrReplay(host, key, call).finally(() => calls.delete(key));
  calls.set(key, answer);
  return answer;
}

async function runOrReplay<Output>(host: Host, key: string, call: Repeatable<Output>): Promise<Output> {
  const { db } = host;
  const keyHash = hash("idempotency key", key);
  const isThis = eq(idempotencyKeys.keyHash, keyHash);
  const hashRequest = async (): Promise<string> => hash("idempotent request", key, await call.describe());
  db.delete(idempotencyKeys)
    .where(lt(idempotencyKeys.at, Date.now() - KEPT_MS))
    .run();
  const earlier = db.select().from(idempotencyKeys).where(isThis).get();
  if (earlier) return replay(host, key, earlier, await hashRequest()) as Output;

  // Stored first, so that a crash in the middle of the call cannot lead to a second.
  const { seq } = db.insert(idempotencyKeys).values({ keyHash, at: Date.now() }).returning().get();
  db.delete(idempotencyKeys)
    .where(lte(idempotencyKeys.seq, seq - MAX_KEYS))
    .run();
  try {
    const output = await call.run();
    const done = { request: await hashRequest(), answer: sealAnswer(host, key, output) };
    db.update(idempotencyKeys).set(done).where(isThis).run();
    return output;
  } catch (error) {
    if (error instanceof UserError) db.delete(idempotencyKeys).where(isThis).run();
    throw error;
  }
}

function replay(host: Host, key: string, earlier: StoredCall, request: string): unknown {
  if (earlier.request === null)
    throw new UserError(
      "conflict",
      "An earlier try of this was interrupted, and may have taken effect. Check that before you try again.",
    );
  if (earlier.request !== request)
    throw new UserError("conflict", "This Idempotency-Key was used for another request. Send a new one.");
  if (earlier.answer === null)
    throw new UserError("expired", "This was done already, and its answer is no longer kept.");
  return JSON.parse(unseal(host, `answer ${key}`, earlier.answer));
}

/** An answer can hold a credential, such as a new API key. Without a key to seal it with, it is not kept. */
function sealAnswer(host: Host, key: string, output: unknown): string | null {
  const json = JSON.stringify(output ?? null);
  try {
    return json.length <= MAX_ANSWER_LENGTH ? seal(host, `answer ${key}`, json) : null;
  } catch (error) {
    if (error instanceof UserError) return null;
    throw error;
  }
}

/** Sealed answers cannot be searched, so they all go. Their keys stay, and still stop a repeat. */
export const answerEraser: Eraser = {
  *find({ db }) {
    const isKept = isNotNull(idempotencyKeys.answer);
    yield { erase: () => db.update(idempotencyKeys).set({ answer: null }).where(isKept).run() };
  },
};
