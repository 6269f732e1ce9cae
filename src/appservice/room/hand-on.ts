// Each owner has a lane, so an Actor that is failing holds up nobody else in the room.
import { eq, sql } from "drizzle-orm";
import { type Job, RetryLater } from "../../platform/scheduler/agenda.ts";
import type { AccountId } from "../../actor/account/identity.ts";
import { homeOf } from "../../actor/linking/links.ts";
import { askActor, type Operation } from "../../actor/interfaces/rpc.ts";
import { given, prepared } from "../../platform/db/database.ts";
import { Refusal } from "../../platform/errors.ts";
import { type Heard, hear } from "../chat/hear.ts";
import type { MessageEvent } from "../events.ts";
import { ownerOfAgent } from "../users.ts";
import { occupants, type Room, readRoom } from "./room-state.ts";
import { handovers } from "./tables.ts";

const BY_KEY = eq(handovers.key, given("key"));
const insert = prepared((db) =>
  db
    .insert(handovers)
    .values({ owner: given("owner"), heard: sql.placeholder("heard") })
    .returning({ key: handovers.key })
    .prepare(),
);
const select = prepared((db) => db.select().from(handovers).where(BY_KEY).prepare());
const remove = prepared((db) => db.delete(handovers).where(BY_KEY).prepare());

export const handOverJob: Job<Room> = {
  name: "hand-over",
  async run(room, ref) {
    const handover = select(room.db).get({ key: Number(ref) });
    if (!handover) return;
    const { owner, heard } = handover;
    if (!(await tell(room, owner, hear, heard)) && heard.event) await forward(room, owner, heard);
    remove(room.db).run(handover);
  },
};

export const errandJob: Job<Room> = {
  name: "errand",
  async run(room, ref) {
    const [owner, name, input] = JSON.parse(ref) as [AccountId, string, unknown];
    await tell(room, owner, { name } as Operation, input);
  },
};

/** Gives an event to the Actor of each agent in the room, or of one. The Actor decides what comes of it. */
export function handOn(room: Room, event: MessageEvent, only?: string): void {
  const heard = { room: describe(room), event };
  for (const owner of ownersOf(room, only ? [only] : heard.room.agents)) queue(room, owner, heard);
}

/** Tells the Actors of a change of members or settings. That of `user` is told even if it has just left. */
export function handOnChange(room: Room, user = ""): void {
  const heard = { room: describe(room) };
  for (const owner of ownersOf(room, [...heard.room.agents, user])) queue(room, owner, heard);
}

/** Has an Actor do something, in order with the events that it is handed. */
export function sendErrand<Input>(
  room: Room,
  owner: AccountId,
  { name }: Operation<Input>,
  input: Input,
): void {
  room.agenda.enqueue({
    lane: laneOf(owner),
    job: errandJob.name,
    ref: JSON.stringify([owner, name, input]),
  });
}

export function sendErrandToAll<Input>(room: Room, operation: Operation<Input>, input: Input): void {
  for (const owner of ownersOf(room, occupants(room).agents)) sendErrand(room, owner, operation, input);
}

/** False if the account has been linked to another. One that is being linked is waited for. */
async function tell({ env }: Room, owner: AccountId, operation: Operation, input: unknown): Promise<boolean> {
  try {
    await askActor(env, owner, operation, input);
    return true;
  } catch (error) {
    if (error instanceof Refusal && error.code === "moved") return false;
    throw error instanceof Refusal && error.code === "unavailable" ? new RetryLater(0) : error;
  }
}

/** What was said to an agent while it was being replaced goes to its successor, as private as it was then. */
async function forward(room: Room, owner: AccountId, { room: then, event }: Heard): Promise<void> {
  const home = await askActor(room.env, owner, homeOf, null);
  const now = describe(room);
  // The old agent leaves after the new one has joined.
  if (ownersOf(room, now.agents).has(owner)) throw new RetryLater(0);
  if (!ownersOf(room, now.agents).has(home)) return;
  queue(room, home, { room: { ...then, agents: now.agents }, event });
  queue(room, home, { room: now });
}

/** The members go along as they are now: by the time that the Actor takes an event, they may be others. */
function describe(room: Room): Heard["room"] {
  const { encrypted, worldReadable } = readRoom(room.db);
  return { id: room.id, ...occupants(room), encrypted, worldReadable };
}

function ownersOf({ matrix }: Room, users: readonly string[]): Set<AccountId> {
  return new Set(users.flatMap((user) => ownerOfAgent(matrix, user) ?? []));
}

function queue({ db, agenda }: Room, owner: AccountId, heard: Heard): void {
  const { key } = insert(db).get({ owner, heard });
  agenda.enqueue({ lane: laneOf(owner), job: handOverJob.name, ref: String(key) });
}

function laneOf(owner: AccountId): string {
  return `owner:${owner}`;
}
