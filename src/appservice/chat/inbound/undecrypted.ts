import { and, eq, sql } from "drizzle-orm";
import { z } from "zod";
import { type Actor, agentsOpenTo } from "../../../actor/index.ts";
import { postNotice } from "../../../channels/kit/index.ts";
import { param, prepared } from "../../../platform/index.ts";
import { isMatrixOwner, isOurUser, ownAgentName } from "../../owner.ts";
import type { RoomBinding } from "../../room/room.ts";
import { type DecryptResult, decryptEvent } from "../../wire.ts";
import { findJoinedRoom, ownAgentsIn } from "../joined-rooms.ts";
import { toMatrixAddress } from "../place.ts";
import { unreadableNotices as notices, undecrypted } from "../tables.ts";
import { isRedacted } from "./edits.ts";
import { handleEvent } from "./handle-event.ts";
import { parseEvent, parseThreadId } from "./parse-event.ts";

export type Undecrypted = typeof undecrypted.$inferSelect;

/** A guest is told at most once in this time, since their unreadable message may be meant for someone else. */
const GUEST_QUIET_MS = 24 * 60 * 60_000;

const BY_KEY = eq(undecrypted.key, param("key"));
const insert = prepared((db) =>
  db
    .insert(undecrypted)
    .values({
      room: param("room"),
      event: sql.placeholder("event"),
      private: sql.placeholder("private"),
      receivedAt: param("receivedAt"),
    })
    .returning({ key: undecrypted.key }),
);
const select = prepared((db) => db.select().from(undecrypted).where(BY_KEY));
// `receivedAt` is matched too, since SQLite reuses a deleted row's key and two lanes may handle one event.
const remove = prepared((db) =>
  db.delete(undecrypted).where(and(BY_KEY, eq(undecrypted.receivedAt, param("receivedAt")))),
);

export function storeUndecrypted(
  { db }: Actor,
  item: Pick<Undecrypted, "room" | "event" | "private">,
): number {
  return insert(db).get({ ...item, receivedAt: Date.now() }).key;
}

export function findUndecrypted({ db }: Actor, key: number): Undecrypted | undefined {
  return select(db).get({ key });
}

export function dropUndecrypted({ db }: Actor, { key, receivedAt }: Undecrypted): void {
  remove(db).run({ key, receivedAt });
}

/** Tries each agent, since one that joined later lacks the older keys. Undefined if all have left. */
export async function decryptForAnyAgent(
  actor: Actor,
  { room, event }: Undecrypted,
  asOf: number,
): Promise<DecryptResult | undefined> {
  const agents = ownAgentsIn(actor, findJoinedRoom(actor.db, room));
  let best: DecryptResult | undefined;
  for (const agent of agents.includes(event.sender) ? [event.sender] : agents) {
    const opened = await decryptEvent(actor, { agent, room }, event, asOf);
    if (opened.status === "readable") return opened;
    if (best?.status !== "waiting") best = opened;
  }
  return best;
}

/** Handles a decrypted event, or tells its sender why it is unreadable. Then deletes the stored event. */
export async function handleDecrypted(
  actor: Actor,
  item: Undecrypted,
  opened: DecryptResult | undefined,
): Promise<void> {
  const { room, event } = item;
  // It may have been redacted while its key was fetched.
  if (findUndecrypted(actor, item.key)?.event.id !== event.id) return;
  if (opened?.status === "unreadable") reportUnreadable(actor, item, opened.reason);
  try {
    const meaning = opened?.status === "readable" && parseEvent(opened.type, opened.content);
    if (meaning && meaning.kind === "redaction") await dropRedacted(actor, item, meaning.target);
    if (meaning) await handleEvent(actor, { ...event, room, private: item.private }, meaning);
  } catch (error) {
    if (!(error instanceof z.ZodError)) throw error;
    const fault = `Its content is malformed at ${z.core.toDotPath(error.issues[0]?.path ?? [])}.`;
    await (actor.env as RoomBinding).ROOM.getByName(room).park(event.id, fault);
  }
  dropUndecrypted(actor, item);
}

/** A message that is redacted while it waits for its key must not be answered when the key comes. */
async function dropRedacted(actor: Actor, { room, event }: Undecrypted, id: string): Promise<void> {
  const target = actor.db
    .select()
    .from(undecrypted)
    .where(and(eq(undecrypted.room, room), eq(sql`${undecrypted.event} ->> 'id'`, id)))
    .get();
  if (target && (target.event.sender === event.sender || (await isRedacted(actor, room, id))))
    dropUndecrypted(actor, target);
}

/** Tells the sender, if an agent here would answer them. One notice covers all their earlier messages. */
export function reportUnreadable(actor: Actor, item: Undecrypted, reason: string): void {
  const { db } = actor;
  const { room, event, receivedAt } = item;
  const { id, sender } = event;
  const guest = isMatrixOwner(actor, sender) ? undefined : sender;
  if (isOurUser(actor, sender)) return;
  const open = agentsOpenTo(actor, room, guest).map(({ name }) => name);
  const agent = ownAgentsIn(actor, findJoinedRoom(db, room)).find(
    (user) => !guest || open.includes(ownAgentName(actor, user) ?? ""),
  );

  const same = and(eq(notices.room, room), eq(notices.sender, sender), eq(notices.reason, reason));
  const last = db.select().from(notices).where(same).get();
  const quiet = guest ? GUEST_QUIET_MS : 0;
  if (!agent || (last && receivedAt <= last.at + quiet)) return;
  db.transaction(() => {
    db.delete(notices).where(same).run();
    db.insert(notices).values({ room, sender, reason, at: Date.now() }).run();
    const text = `I cannot read ${guest ? `a message from ${guest}` : "your message"}. ${reason}`;
    const address = toMatrixAddress({ agent, room, thread: parseThreadId(event.content) });
    postNotice(actor, address, { id: `unreadable-${id}`, text });
  });
}
