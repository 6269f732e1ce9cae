import { eq, sql } from "drizzle-orm";
import { type Database, given, prepared } from "../../platform/db/database.ts";
import { shown } from "./tables.ts";

export type ShownPart = typeof shown.$inferSelect;

const bySlot = prepared((db) =>
  db
    .select()
    .from(shown)
    .where(eq(shown.slot, given("slot")))
    .orderBy(shown.part)
    .prepare(),
);
const byHandle = prepared((db) =>
  db
    .select()
    .from(shown)
    .where(eq(shown.handle, given("handle")))
    .prepare(),
);
const upsert = prepared((db) => {
  const state = {
    handle: given("handle"),
    retractions: given("retractions"),
    message: given("message"),
    buttons: sql`nullif(${given("buttons")}, 'null')`,
  };
  return db
    .insert(shown)
    .values({ slot: given("slot"), part: given("part"), ...state })
    .onConflictDoUpdate({ target: [shown.slot, shown.part], set: state })
    .prepare();
});

export function shownParts(db: Database, slot: string): ShownPart[] {
  return bySlot(db).all({ slot });
}

/** What a channel's own id stands for, if it is something that Dormouse sent. */
export function shownAs(db: Database, handle: string): ShownPart | undefined {
  return byHandle(db).get({ handle });
}

/** It reads the whole table, so it is for messages whose slot is not known. */
export function partsShowing(db: Database, message: number): ShownPart[] {
  return db.select().from(shown).where(eq(shown.message, message)).all();
}

export function unsent(slot: string, part: number): ShownPart {
  return { slot, part, handle: null, retractions: 0, message: null, buttons: null };
}

export function saveShown(db: Database, part: ShownPart): ShownPart {
  upsert(db).run({ ...part, buttons: JSON.stringify(part.buttons) });
  return part;
}

/** Notes that a part may come to show something other than its final text. */
export function reserve(db: Database, slot: string, part: number): void {
  db.insert(shown).values({ slot, part }).onConflictDoNothing().run();
}

/** Whatever comes next in its slot is sent anew, since an edit of what is gone shows nothing. */
export function markRetracted(db: Database, { slot, part, retractions }: ShownPart): void {
  saveShown(db, { ...unsent(slot, part), retractions: retractions + 1 });
}
