// Telegram asks for about one message a second in a chat, and allows 20 a minute in a group. Edits count too.
// Nothing is stored: an object that was evicted has been quiet, and a 429 corrects the rest.
import { type Actor, Undeliverable } from "../../actor/index.ts";
import { RetryLater } from "../../platform/index.ts";
import { isGroup } from "./place.ts";

interface Limit {
  count: number;
  ms: number;
}

const CHAT: Limit[] = [{ count: 3, ms: 3000 }];
const GROUP: Limit[] = [...CHAT, { count: 20, ms: 61_000 }];
/** Drafts leave room for finished messages. */
const CHAT_DRAFTS: Limit[] = [
  { count: 1, ms: 1000 },
  { count: 2, ms: 3000 },
];
const GROUP_DRAFTS: Limit[] = [
  { count: 1, ms: 3000 },
  { count: 12, ms: 61_000 },
];
const KEPT = 20;

const paces = new WeakMap<Actor, Map<number, { sent: { at: number }[]; until: number }>>();

/** Makes a call that counts as so many messages, or throws RetryLater with the time to wait. */
export async function paced<Result>(
  actor: Actor,
  chat: number,
  { draft = false, messages = 1 },
  call: () => Promise<Result>,
): Promise<Result> {
  const pace = paces.getOrInsertComputed(actor, () => new Map()).getOrInsert(chat, { sent: [], until: 0 });
  const [finished, drafts] = isGroup(chat) ? [GROUP, GROUP_DRAFTS] : [CHAT, CHAT_DRAFTS];
  const times = pace.sent.map(({ at }) => at).sort((a, b) => a - b);
  const frees = (draft ? drafts : finished).map(
    ({ count, ms }) => (times.at(-Math.max(1, count - messages + 1)) ?? 0) + ms,
  );
  const wait = Math.max(pace.until, ...frees) - Date.now();
  if (wait > 0) throw new RetryLater(wait);
  const stamp = { at: Date.now() };
  pace.sent = [...pace.sent.slice(-KEPT), ...Array.from({ length: messages }, () => stamp)];
  try {
    return await call();
  } catch (error) {
    if (error instanceof RetryLater) pace.until = Date.now() + error.afterMs;
    // Or a call that is always refused would use up the turn of the one that is tried in its place.
    if (error instanceof Undeliverable) pace.sent = pace.sent.filter((other) => other !== stamp);
    throw error;
  } finally {
    // Telegram counts a message when it has all of it, which for an upload is long after the call began.
    stamp.at = Date.now();
  }
}
