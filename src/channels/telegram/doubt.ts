// Telegram cannot tell a repeated send from a new one, nor be asked what it has. Losing a reminder is worse than
// seeing it twice, so a send whose outcome is unknown is made again, and says so.
import { type Actor, Undeliverable } from "../../actor/index.ts";
import { kv } from "../../platform/index.ts";
import { getBot, wasRefused } from "./bot.ts";

export const SENT_AGAIN = "(Sent again, since I could not tell whether it had arrived.)";

const MAX_COPIES = 3;
/** Of sends that were forgotten or overtaken while in doubt. */
const KEPT = 100;

/** By a part's id, how often it may have arrived. */
const copies = kv<Record<string, number>>("telegram-doubts");

export function isUnconfirmed({ db }: Actor, id: string): boolean {
  return copies.read(db)?.[id] !== undefined;
}

/** The doubt is stored before the send, so that it outlasts a crash. */
export async function trackUnconfirmed<Result>(
  actor: Actor,
  id: string,
  send: (again: boolean) => Promise<Result>,
): Promise<Result> {
  const before = copies.read(actor.db)?.[id] ?? 0;
  if (before >= MAX_COPIES) {
    note(actor, id, 0);
    throw new Undeliverable(`Telegram confirmed none of ${MAX_COPIES} sends.`);
  }
  // An outage, however long, uses up no copies.
  if (before > 0) await getBot(actor.env).call((api) => api.getMe());
  note(actor, id, before + 1);
  try {
    const result = await send(before > 0);
    note(actor, id, 0);
    return result;
  } catch (error) {
    if (wasRefused(error)) note(actor, id, before);
    throw error;
  }
}

function note({ db }: Actor, id: string, count: number): void {
  const others = Object.entries(copies.read(db) ?? {}).filter(([other]) => other !== id);
  copies.write(db, Object.fromEntries(count > 0 ? [...others, [id, count]].slice(-KEPT) : others));
}
