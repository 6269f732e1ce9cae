import { DurableObject } from "cloudflare:workers";
import migrations from "../../../migrations/room/migrations.js";
import type { ActorBinding } from "../../actor/index.ts";
import { Agenda, createJobRunner, type Database, openDatabase } from "../../platform/index.ts";
import type { IncomingEvent } from "../events.ts";
import { requireMatrix } from "../settings.ts";
import { catchUpJob, recoveryJob, scheduleCatchUp, scheduleRecovery } from "./catch-up.ts";
import { fanOutJob, roomCallJob } from "./fan-out.ts";
import { bufferEvents, retryBufferJob } from "./retry-buffer.ts";
import { type Admissions, createRoom, type RoomContext, readRoom } from "./room-state.ts";
import { park, storeEvents, timelineJobs } from "./timeline.ts";

export interface RoomBinding {
  ROOM: DurableObjectNamespace<RoomObject>;
}

/** The name of the object that holds events with no room, or whose Room failed. It cannot be a room id. */
export const NO_ROOM = "no room";

const JOBS = [...timelineJobs, fanOutJob, roomCallJob, catchUpJob, retryBufferJob, recoveryJob];

/** One Matrix room. It takes events off the homeserver's single queue at once, and hands them on in order. */
export class RoomObject extends DurableObject<ActorBinding & RoomBinding> {
  readonly #db: Database;
  readonly #agenda: Agenda;
  readonly #admissions: Admissions;

  constructor(state: DurableObjectState, env: ActorBinding & RoomBinding, admissions: Admissions) {
    super(state, env);
    this.#db = openDatabase(state, migrations);
    this.#admissions = admissions;
    const runner = createJobRunner(JOBS, () => this.#room());
    this.#agenda = new Agenda(this.#db, runner);
  }

  receive(id: string, events: IncomingEvent[]): void {
    this.#db.transaction(() => {
      createRoom(this.#db, id);
      const room = this.#room();
      const first = events.find((event) => event.kind !== "unreadable");
      if (first) scheduleRecovery(room, first.sender);
      storeEvents(room, events);
      scheduleCatchUp(room);
    });
  }

  hold(id: string, events: IncomingEvent[]): void {
    this.#db.transaction(() => {
      createRoom(this.#db, NO_ROOM);
      bufferEvents(this.#room(), id, events);
    });
  }

  /** For an event that an Actor found to be malformed after decrypting it. */
  park(id: string, fault: string): void {
    park(this.#room(), id, fault);
  }

  override alarm(): Promise<void> {
    return this.#agenda.onAlarm();
  }

  #room(): RoomContext {
    return {
      id: readRoom(this.#db).id,
      env: this.env,
      matrix: requireMatrix(this.env),
      db: this.#db,
      agenda: this.#agenda,
      admissions: this.#admissions,
    };
  }
}
