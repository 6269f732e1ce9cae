import { eq, sql } from "drizzle-orm";
import { type Database, param, prepared } from "../../platform/db/database.ts";
import { sentParts } from "./tables.ts";

export type SentPart = typeof sentParts.$inferSelect;

const bySlot = prepared((db) =>
  db
    .select()
    .from(sentParts)
    .where(eq(sentParts.slot, param("slot")))
    .orderBy(sentParts.part)
    .prepare(),
);
const byHandle = prepared((db) =>
  db
    .select()
    .from(sentParts)
    .where(eq(sentParts.handle, param("handle")))
    .prepare(),
);
const upsert = prepared((db) => {
  const state = {
    handle: param("handle"),
    retractions: param("retractions"),
    message: param("message"),
    buttons: sql`nullif(${param("buttons")}, 'null')`,
  };
  return db
    .insert(sentParts)
    .values({ slot: param("slot"), part: param("part"), ...state })
    .onConflictDoUpdate({ target: [sentParts.slot, sentParts.part], set: state })
    .prepare();
});

export function listSentParts(db: Database, slot: string): SentPart[] {
  return bySlot(db).all({ slot });
}

/** What a channel's own id stands for, if it is something that Dormouse sent. */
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

/** Notes that a part may come to show something other than its final text. */
export function reserveSentPart(db: Database, slot: string, part: number): void {
  db.insert(sentParts).values({ slot, part }).onConflictDoNothing().run();
}

/** Whatever comes next in its slot is sent anew, since an edit of what is gone shows nothing. */
export function markRetracted(db: Database, { slot, part, retractions }: SentPart): void {
  saveSentPart(db, { ...unsentPart(slot, part), retractions: retractions + 1 });
}
