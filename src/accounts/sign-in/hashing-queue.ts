// Hashing a password blocks the thread, which on workerd all users share. So hashes run one at a time, with pauses.
import { UserError } from "../../platform/index.ts";
import type { Registry } from "../registry.ts";
import { clientNetwork } from "../throttle.ts";

const MAX_WAITING = 100;
/** About four times as long as a hash usually takes. */
const REST_MS = 300;
/** With this many waiting, the pause grows with the time that a hash takes on a slow or busy machine. */
const CROWD = 5;
const RESTS_PER_HASH = 4;
/** Work that takes longer than this is waiting for something other than its hash. */
const MAX_WORK_MS = 1000;

export interface Requester {
  email: string;
  headers: Headers;
  /** The client has signed in to this account before. */
  known?: boolean;
}

interface Entry {
  email: string;
  network: string;
  /** The lowest goes first. */
  rank: number;
  run(): Promise<unknown>;
  reject(error: UserError): void;
}

interface Queue {
  waiting: Entry[];
  draining: boolean;
}

const queues = new WeakMap<Registry, Queue>();

/** Runs work that hashes a password. Known clients go first, then those with the fewest requests in the queue. */
export function queueHashing<Result>(
  registry: Registry,
  { email, headers, known }: Requester,
  work: () => Promise<Result>,
): Promise<Result> {
  const queue = queues.getOrInsertComputed(registry, () => ({ waiting: [], draining: false }));
  const { waiting } = queue;
  const network = clientNetwork(headers);
  const alike = waiting.filter((other) => other.email === email || other.network === network);
  const { promise, resolve, reject } = Promise.withResolvers<Result>();
  const rank = known ? 0 : 1 + alike.length;
  waiting.push({ email, network, rank, run: () => Promise.try(work).then(resolve, reject), reject });
  waiting.sort((a, b) => a.rank - b.rank);
  for (const entry of waiting.splice(MAX_WAITING))
    entry.reject(new UserError("rate_limited", "Too many people are signing in. Try again in a minute.", 60));
  if (!queue.draining) void drain(queue);
  return promise;
}

async function drain(queue: Queue): Promise<void> {
  queue.draining = true;
  for (let entry = queue.waiting.shift(); entry; entry = queue.waiting.shift()) {
    const start = Date.now();
    await Promise.race([entry.run(), scheduler.wait(MAX_WORK_MS)]);
    const took = queue.waiting.length < CROWD ? 0 : Math.min(Date.now() - start, MAX_WORK_MS);
    await scheduler.wait(Math.max(REST_MS, RESTS_PER_HASH * took));
  }
  queue.draining = false;
}
