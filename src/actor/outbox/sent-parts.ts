import { eq, sql } from "drizzle-orm";
import { type Database, param, params, prepared } from "../../platform/db/database.ts";
import { sentParts } from "./tables.ts";

export type SentPart = typeof sentParts.$inferSelect;

const bySlot = prepared((db) =>
  db
    .select()
    .from(sentParts)
    .where(eq(sentParts.slot, param("slot")))
    .orderBy(sentParts.part),
);
const byHandle = prepared((db) =>
  db
    .select()
    .from(sentParts)
    .where(eq(sentParts.handle, param("handle"))),
);
const upsert = prepared((db) => {
  const state = {
    ...params("handle", "retractions", "message"),
    buttons: sql`nullif(${param("buttons")}, 'null')`,
  };
  return db
    .insert(sentParts)
    .values({ slot: param("slot"), part: param("part"), ...state })
    .onConflictDoUpdate({ target: [sentParts.slot, sentParts.part], set: state });
});

export function listSentParts(db: Database, slot: string): SentPart[] {
  return bySlot(db).all({ slot });
}

/** Looks up a part that Dormouse sent by the channel's id for it. */
export function findSentPart(db: Database, handle: string): SentPart | undefined {
  return byHandle(db).get({ handle });
}

/** It reads the whole table, so it is for messages whose slot is not known. */
export function listMessageParts(db: Database, message: number): SentPart[] {
  return db.select().from(sentParts).where(eq(sentParts.message, message)).all();
}

export function unsentPart(slot: string, part: number): SentPart {
  return { slot, part, handle: null, retractions: 0, message: null, buttons: null };
}

export function saveSentPart(db: Database, part: SentPart): SentPart {
  upsert(db).run({ ...part, buttons: JSON.stringify(part.buttons) });
  return part;
}

/** Records that a part may be sent with a text that is not final, so that a later delivery edits it. */
export function reserveSentPart(db: Database, slot: string, part: number): void {
  db.insert(sentParts).values({ slot, part }).onConflictDoNothing().run();
}

/** The next text for this part is sent as a new message, since a deleted one cannot be edited. */
export function markRetracted(db: Database, { slot, part, retractions }: SentPart): void {
  saveSentPart(db, { ...unsentPart(slot, part), retractions: retractions + 1 });
}
