import {
  type Actor,
  apiAddress,
  findConversation,
  openConversation,
  requireStorage,
  updateConversation,
} from "../../actor/index.ts";
import { appendImported, findMissingMessages } from "../../cortex/index.ts";
import type { Database } from "../../platform/index.ts";
import type { CheckedConversation } from "./check.ts";
import type { ImportTally } from "./exports/shape.ts";

/** Stores all of it or none. */
export function storeHistory(actor: Actor, conversations: readonly CheckedConversation[]): ImportTally {
  const tally: ImportTally = { conversations: conversations.length, added: 0, known: 0, empty: 0 };
  actor.db.transaction(() => {
    for (const conversation of conversations) {
      const added = storeConversation(actor.db, conversation);
      tally.added += added;
      tally.known += conversation.messages.length - added + conversation.repeated;
      tally.empty += conversation.empty;
    }
    if (tally.added === 0) return;
    requireStorage(actor);
    actor.emit("maintenance");
  });
  return tally;
}

function storeConversation(db: Database, { name, title, messages }: CheckedConversation): number {
  const address = apiAddress(name);
  const known = findConversation(db, address);
  const added = known ? findMissingMessages(db, known.key, messages) : messages;
  if (!added[0]) return 0;

  const conversation = known ?? openConversation(db, address, added[0].text.trimStart().slice(0, 1000));
  const latest = added.reduce((time, { at }) => Math.max(time, at), 0);
  updateConversation(db, conversation.key, {
    // A known conversation keeps its title, which may have been erased on purpose.
    title: (!known && title) || conversation.title,
    // A time in the future would hold it above every conversation in use.
    activeAt: Math.max(known?.activeAt ?? 0, Math.min(latest, Date.now())),
  });
  appendImported(db, conversation.key, added);
  return added.length;
}
