// Each owner has a lane, so an Actor that is failing holds up nobody else in the room.
import { eq, sql } from "drizzle-orm";
import { type AccountId, callActor, type Rpc, resolveHomeAccount } from "../../actor/index.ts";
import { type Job, param, prepared, RetryLater, UserError } from "../../platform/index.ts";
import { ingestMatrixEvent, type MatrixInboundEvent } from "../chat/inbound/ingest.ts";
import type { MessageEvent } from "../events.ts";
import { ownerOfAgent } from "../users.ts";
import { occupants, type RoomContext, readRoom } from "./room-state.ts";
import { fanOutQueue } from "./tables.ts";

const BY_KEY = eq(fanOutQueue.key, param("key"));
const insert = prepared((db) =>
  db
    .insert(fanOutQueue)
    .values({ owner: param("owner"), inbound: sql.placeholder("inbound") })
    .returning({ key: fanOutQueue.key }),
);
const select = prepared((db) => db.select().from(fanOutQueue).where(BY_KEY));
const remove = prepared((db) => db.delete(fanOutQueue).where(BY_KEY));

export const fanOutJob: Job<RoomContext> = {
  name: "hand-over",
  async run(room, ref) {
    const handover = select(room.db).get({ key: Number(ref) });
    if (!handover) return;
    const { owner, inbound } = handover;
    if (!(await callOwner(room, owner, ingestMatrixEvent, inbound)) && inbound.event)
      await forward(room, owner, inbound);
    remove(room.db).run(handover);
  },
};

export const roomCallJob: Job<RoomContext> = {
  name: "errand",
  async run(room, ref) {
    const [owner, name, input] = JSON.parse(ref) as [AccountId, string, unknown];
    await callOwner(room, owner, { name } as Rpc, input);
  },
};

/** Gives an event to the Actor of each agent in the room, or of one. The Actor decides what comes of it. */
export function fanOut(room: RoomContext, event: MessageEvent, only?: string): void {
  const inbound = { room: describe(room), event };
  for (const owner of getAgentOwners(room, only ? [only] : inbound.room.agents)) queue(room, owner, inbound);
}

/** Tells the Actors of a change of members or settings. The owner of `user` is told even if that agent has left. */
export function fanOutChange(room: RoomContext, user = ""): void {
  const inbound = { room: describe(room) };
  for (const owner of getAgentOwners(room, [...inbound.room.agents, user])) queue(room, owner, inbound);
}

/** Has an Actor do something, in order with the events that it is handed. */
export function deferCall<Input>(
  room: RoomContext,
  owner: AccountId,
  { name }: Rpc<Input>,
  input: Input,
): void {
  const ref = JSON.stringify([owner, name, input]);
  room.agenda.enqueue({ lane: ownerLane(owner), job: roomCallJob.name, ref });
}

export function deferCallToAll<Input>(room: RoomContext, rpc: Rpc<Input>, input: Input): void {
  for (const owner of getAgentOwners(room, occupants(room).agents)) deferCall(room, owner, rpc, input);
}

/** False if the account has been linked to another. One that is being linked is waited for. */
async function callOwner({ env }: RoomContext, owner: AccountId, rpc: Rpc, input: unknown): Promise<boolean> {
  try {
    await callActor(env, owner, rpc, input);
    return true;
  } catch (error) {
    if (error instanceof UserError && error.code === "moved") return false;
    throw error instanceof UserError && error.code === "unavailable" ? new RetryLater(0) : error;
  }
}

/** Passes a replaced agent's event to its successor, with the members that the room had at the time. */
async function forward(
  room: RoomContext,
  owner: AccountId,
  { room: then, event }: MatrixInboundEvent,
): Promise<void> {
  const home = await callActor(room.env, owner, resolveHomeAccount, null);
  const now = describe(room);
  // The old agent leaves after the new one has joined.
  if (getAgentOwners(room, now.agents).has(owner)) throw new RetryLater(0);
  if (!getAgentOwners(room, now.agents).has(home)) return;
  queue(room, home, { room: { ...then, agents: now.agents }, event });
  queue(room, home, { room: now });
}

/** Each event carries the current members, since they may change before the Actor takes it. */
function describe(room: RoomContext): MatrixInboundEvent["room"] {
  const { encrypted, worldReadable } = readRoom(room.db);
  return { id: room.id, ...occupants(room), encrypted, worldReadable };
}

function getAgentOwners({ matrix }: RoomContext, users: readonly string[]): Set<AccountId> {
  return new Set(users.flatMap((user) => ownerOfAgent(matrix, user) ?? []));
}

function queue({ db, agenda }: RoomContext, owner: AccountId, inbound: MatrixInboundEvent): void {
  const { key } = insert(db).get({ owner, inbound });
  agenda.enqueue({ lane: ownerLane(owner), job: fanOutJob.name, ref: String(key) });
}

function ownerLane(owner: AccountId): string {
  return `owner:${owner}`;
}
