// For a service that cannot tell a repeated send from a new one. Losing a reminder is worse than seeing it twice,
// so a send whose outcome is unknown is made again, and says so.
import { type Actor, Undeliverable } from "../../actor/index.ts";
import { kv, RetryLater } from "../../platform/index.ts";
import { NotSent } from "./client.ts";
import { type ChannelDefinition, openClient } from "./definition.ts";

const MAX_COPIES = 3;
/** An entry stays behind if its message is forgotten or overtaken, so only the latest are kept. */
const KEPT = 100;

/** By a part's id, how often it may have arrived. */
const copies = ({ name }: ChannelDefinition) => kv<Record<string, number>>(`${name}-doubts`);

export function countUnconfirmed(channel: ChannelDefinition, { db }: Actor, id: string): number {
  return channel.idempotentSend ? 0 : (copies(channel).read(db)?.[id] ?? 0);
}

/** The try is counted before the send, so that the count outlasts a crash. */
export async function trackUnconfirmed<Result>(
  channel: ChannelDefinition,
  actor: Actor,
  id: string,
  send: (again: boolean) => Promise<Result>,
): Promise<Result> {
  if (channel.idempotentSend) return send(false);
  const setCount = (count: number): void => {
    const others = Object.entries(copies(channel).read(actor.db) ?? {}).filter(([other]) => other !== id);
    const entries = count > 0 ? [...others, [id, count]].slice(-KEPT) : others;
    copies(channel).write(actor.db, Object.fromEntries(entries));
  };
  const before = countUnconfirmed(channel, actor, id);
  if (before >= MAX_COPIES) {
    setCount(0);
    throw new Undeliverable(`${channel.label} confirmed none of ${MAX_COPIES} sends.`);
  }
  // An outage, however long, uses up no copies.
  if (before > 0) await (await openClient(channel, actor.env)).ping?.();
  setCount(before + 1);
  try {
    const result = await send(before > 0);
    setCount(0);
    return result;
  } catch (error) {
    if ([Undeliverable, RetryLater, NotSent].some((kind) => error instanceof kind)) setCount(before);
    throw error;
  }
}
