import { DurableObject } from "cloudflare:workers";
import migrations from "../../../migrations/room/migrations.js";
import { Agenda, performer } from "../../platform/scheduler/agenda.ts";
import type { ActorBinding } from "../../actor/interfaces/rpc.ts";
import { type Database, openDatabase } from "../../platform/db/database.ts";
import type { RoomEvent, Unreadable } from "../events.ts";
import { requireMatrix } from "../settings.ts";
import { catchUpJob, planCatchUp } from "./catch-up.ts";
import { errandJob, handOverJob } from "./hand-on.ts";
import { heldJob, holdEvents } from "./holding.ts";
import { planRecovery, recoveryJob } from "./recovery.ts";
import { type Admissions, createRoom, type Room, readRoom } from "./room-state.ts";
import { park, storeEvents, timelineJobs } from "./timeline.ts";

export interface RoomBinding {
  ROOM: DurableObjectNamespace<RoomObject>;
}

/** The object for events that name no room, or that their own cannot take. No room id looks like this. */
export const NO_ROOM = "no room";

/** One Matrix room. It takes events off the homeserver's single queue at once, and hands them on in order. */
export class RoomObject extends DurableObject<ActorBinding & RoomBinding> {
  readonly #db: Database;
  readonly #agenda: Agenda;
  readonly #admissions: Admissions;

  constructor(state: DurableObjectState, env: ActorBinding & RoomBinding, admissions: Admissions) {
    super(state, env);
    this.#db = openDatabase(state, migrations);
    this.#admissions = admissions;
    this.#agenda = new Agenda(
      this.#db,
      performer([...timelineJobs, handOverJob, errandJob, catchUpJob, heldJob, recoveryJob], () =>
        this.#room(),
      ),
    );
  }

  receive(id: string, events: (RoomEvent | Unreadable)[]): void {
    this.#db.transaction(() => {
      createRoom(this.#db, id);
      const room = this.#room();
      const first = events.find((event) => event.kind !== "unreadable");
      if (first) planRecovery(room, first.sender);
      storeEvents(room, events);
      planCatchUp(room);
    });
  }

  hold(id: string, events: (RoomEvent | Unreadable)[]): void {
    this.#db.transaction(() => {
      createRoom(this.#db, NO_ROOM);
      holdEvents(this.#room(), id, events);
    });
  }

  /** For an event that an Actor could not understand once it had opened it. */
  park(id: string, fault: string): void {
    park(this.#room(), id, fault);
  }

  override alarm(): Promise<void> {
    return this.#agenda.keepWatch();
  }

  #room(): Room {
    const { env } = this;
    const { id } = readRoom(this.#db);
    return {
      id,
      env,
      matrix: requireMatrix(env),
      db: this.#db,
      agenda: this.#agenda,
      admissions: this.#admissions,
      passOn: (room, event) => env.ROOM.getByName(room).receive(room, [event]),
    };
  }
}
