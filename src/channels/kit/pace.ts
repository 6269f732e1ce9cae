// Keeps to a chat's rate limits. Nothing is stored: an object that was evicted has been quiet, and the service's own
// RetryLater corrects the rest.
import { type Actor, Undeliverable } from "../../actor/index.ts";
import { RetryLater } from "../../platform/index.ts";
import { qualifyId } from "./address.ts";
import type { ChannelDefinition } from "./definition.ts";

const paces = new WeakMap<Actor, Map<string, { sent: { at: number }[]; until: number }>>();

/** Makes a call that counts as so many messages, or throws RetryLater with the time to wait. */
export async function paced<Result>(
  channel: ChannelDefinition,
  actor: Actor,
  { chat, draft = false, count = 1 }: { chat: string; draft?: boolean; count?: number },
  call: () => Promise<Result>,
): Promise<Result> {
  const { messages = [], drafts = [] } = channel.limits.rates?.(chat) ?? {};
  const pace = paces
    .getOrInsertComputed(actor, () => new Map())
    .getOrInsert(qualifyId(channel, chat), { sent: [], until: 0 });
  const times = pace.sent.map(({ at }) => at).sort((a, b) => a - b);
  const freeAt = (draft ? drafts : messages).map(
    (rate) => (times.at(-Math.max(1, rate.count - count + 1)) ?? 0) + rate.ms,
  );
  const wait = Math.max(pace.until, ...freeAt) - Date.now();
  if (wait > 0) throw new RetryLater(wait);
  const stamp = { at: Date.now() };
  const kept = Math.max(1, ...[...messages, ...drafts].map((rate) => rate.count));
  pace.sent = [...pace.sent.slice(-kept), ...Array.from({ length: count }, () => stamp)];
  try {
    return await call();
  } catch (error) {
    if (error instanceof RetryLater) pace.until = Date.now() + error.afterMs;
    // A refused call does not count. Otherwise the call that is tried in its place would never get its turn.
    if (error instanceof Undeliverable) pace.sent = pace.sent.filter((other) => other !== stamp);
    throw error;
  } finally {
    // A service counts a message when it has all of it, which for an upload is long after the call began.
    stamp.at = Date.now();
  }
}
