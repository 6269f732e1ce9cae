import { and, eq, sql } from "drizzle-orm";
import { z } from "zod";
import type { Actor } from "../../actor/interfaces/actor.ts";
import { given, prepared } from "../../platform/db/database.ts";
import type { RoomBinding } from "../room/room.ts";
import { type Opened, openEvent } from "../wire.ts";
import { act } from "./act.ts";
import { isRedacted } from "./edits.ts";
import { findJoinedRoom, ownAgentsIn } from "./joined-rooms.ts";
import { meaningOf } from "./meaning.ts";
import { unopened } from "./tables.ts";
import { reportUnreadable } from "./unreadable.ts";

export type Unopened = typeof unopened.$inferSelect;

const BY_KEY = eq(unopened.key, given("key"));
const insert = prepared((db) =>
  db
    .insert(unopened)
    .values({
      room: given("room"),
      event: sql.placeholder("event"),
      private: sql.placeholder("private"),
      heard: given("heard"),
    })
    .returning({ key: unopened.key })
    .prepare(),
);
const select = prepared((db) => db.select().from(unopened).where(BY_KEY).prepare());
// A key is used again once its row is gone, and a waiting event can be taken from two lanes at once.
const remove = prepared((db) =>
  db
    .delete(unopened)
    .where(and(BY_KEY, eq(unopened.heard, given("heard"))))
    .prepare(),
);

export function storeUnopened({ db }: Actor, item: Pick<Unopened, "room" | "event" | "private">): number {
  return insert(db).get({ ...item, heard: Date.now() }).key;
}

export function findUnopened({ db }: Actor, key: number): Unopened | undefined {
  return select(db).get({ key });
}

export function dropUnopened({ db }: Actor, { key, heard }: Unopened): void {
  remove(db).run({ key, heard });
}

/** An agent that joined later than another lacks the older keys. Undefined if all have left. */
export async function openForAny(
  actor: Actor,
  { room, event }: Unopened,
  asOf: number,
): Promise<Opened | undefined> {
  const agents = ownAgentsIn(actor, findJoinedRoom(actor.db, room));
  let best: Opened | undefined;
  for (const agent of agents.includes(event.sender) ? [event.sender] : agents) {
    const opened = await openEvent(actor, { agent, room }, event, asOf);
    if (opened.status === "readable") return opened;
    if (best?.status !== "waiting") best = opened;
  }
  return best;
}

/** Acts on an event that has been opened, or says why it cannot be, and is then done with it. */
export async function take(actor: Actor, item: Unopened, opened: Opened | undefined): Promise<void> {
  const { room, event } = item;
  // It may have been redacted while its key was fetched.
  if (findUnopened(actor, item.key)?.event.id !== event.id) return;
  if (opened?.status === "unreadable") reportUnreadable(actor, item, opened.reason);
  try {
    const meaning = opened?.status === "readable" && meaningOf(opened.type, opened.content);
    if (meaning && meaning.kind === "redaction") await dropRedacted(actor, item, meaning.target);
    if (meaning) await act(actor, { ...event, room, private: item.private }, meaning);
  } catch (error) {
    if (!(error instanceof z.ZodError)) throw error;
    const fault = `Its content is malformed at ${z.core.toDotPath(error.issues[0]?.path ?? [])}.`;
    await (actor.env as RoomBinding).ROOM.getByName(room).park(event.id, fault);
  }
  dropUnopened(actor, item);
}

/** A message that is redacted while it waits for its key must not be answered when the key comes. */
async function dropRedacted(actor: Actor, { room, event }: Unopened, id: string): Promise<void> {
  const target = actor.db
    .select()
    .from(unopened)
    .where(and(eq(unopened.room, room), eq(sql`${unopened.event} ->> 'id'`, id)))
    .get();
  if (target && (target.event.sender === event.sender || (await isRedacted(actor, room, id))))
    dropUnopened(actor, target);
}
