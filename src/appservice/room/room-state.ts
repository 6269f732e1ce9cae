import { eq, lte } from "drizzle-orm";
import type { AccountId, ActorBinding } from "../../actor/index.ts";
import { type Agenda, type Database, param, prepared } from "../../platform/index.ts";
import { isPresent } from "../homeserver.ts";
import type { Matrix } from "../settings.ts";
import { ownerOfAgent } from "../users.ts";
import type { RoomBinding } from "./room.ts";
import { roomMembers, rooms } from "./tables.ts";

/** The operator's lists: of people who have been let in, and of events that were given up on. */
export interface Admissions {
  isAdmitted(account: AccountId): Promise<boolean>;
  admit(issuer: string, subject: string): Promise<void>;
  park(parked: { room: string; event: string; fault: string }): Promise<void>;
}

/** One Matrix room, as the modules that work in its object see it. */
export interface RoomContext {
  readonly id: string;
  readonly env: ActorBinding & RoomBinding;
  readonly matrix: Matrix;
  readonly db: Database;
  readonly agenda: Agenda;
  readonly admissions: Admissions;
}

type RoomRow = typeof rooms.$inferSelect;
type MemberRow = typeof roomMembers.$inferSelect;

const insertRoom = prepared((db) =>
  db
    .insert(rooms)
    .values({ id: param("id") })
    .onConflictDoNothing(),
);
const selectRoom = prepared((db) => db.select().from(rooms));
const selectMembers = prepared((db) => db.select().from(roomMembers));

export function createRoom(db: Database, id: string): void {
  insertRoom(db).run({ id });
}

export function readRoom(db: Database): RoomRow {
  const row = selectRoom(db).get();
  if (!row) throw new Error("This room has had no event.");
  return row;
}

export function updateRoom({ db, id }: RoomContext, changes: Partial<RoomRow>): void {
  db.update(rooms).set(changes).where(eq(rooms.id, id)).run();
}

/** An event found late must not undo a newer one. */
export function recordMember({ db }: RoomContext, { user, membership, at }: MemberRow): void {
  db.insert(roomMembers)
    .values({ user, membership, at })
    .onConflictDoUpdate({
      target: roomMembers.user,
      set: { membership, at },
      setWhere: lte(roomMembers.at, at),
    })
    .run();
}

/** Who has joined or is invited, and which of those who joined are our agents. */
export function occupants({ db, matrix }: RoomContext): { users: string[]; agents: string[] } {
  const present = selectMembers(db).all().filter(isPresent);
  return {
    users: present.map(({ user }) => user),
    agents: present
      .filter(({ user, membership }) => membership === "join" && ownerOfAgent(matrix, user))
      .map(({ user }) => user),
  };
}
