// Keeps the agents' Matrix profiles, and the rooms of the configuration, as the configuration has them.
import { type Actor, allAgents, findDefaultChat, listLinks, post } from "../../actor/index.ts";
import { bulletList, type Job, kv, UserError } from "../../platform/index.ts";
import { listJoinedRooms } from "../chat/joined-rooms.ts";
import { MATRIX_CHANNEL } from "../chat/place.ts";
import { MatrixRejection } from "../homeserver.ts";
import { isMatrixOwner } from "../owner.ts";
import { avatarFaults, profileSyncTasks } from "./profiles.ts";
import { roomSyncTasks } from "./rooms.ts";

const WORK = { lane: "matrix.household", job: "matrix.household", ref: "" };
/** Lets a burst of changes share one sync, and a first answer go ahead. */
const DELAY_MS = 300;

/** The problems of the last sync. */
export const syncProblems = kv<string[]>("matrix-household-faults");

export const syncJob: Job<Actor> = {
  name: WORK.job,
  async run(actor) {
    const owners = listOwnerIds(actor);
    if (owners.length === 0) return;
    const faults: string[] = [];
    for (const { path, run } of [...profileSyncTasks(actor), ...roomSyncTasks(actor, owners)]) {
      await run().catch((error: unknown) => {
        if (error instanceof MatrixRejection)
          faults.push(`${path}: The homeserver refused with ${error.errcode}.`);
        else if (error instanceof UserError) faults.push(`${path}: ${error.message}`);
        else throw error;
      });
    }
    report(actor, [...avatarFaults(actor), ...faults]);
  },
};

export function scheduleAvatarSync(actor: Actor): void {
  if (allAgents(actor).some(({ avatar }) => avatar)) scheduleSync(actor);
}

export function scheduleSync(actor: Actor): void {
  if (listOwnerIds(actor).length > 0) actor.agenda.schedule(WORK, Date.now() + DELAY_MS);
}

/** An account's name is a hash, so its owner's Matrix id is known only from a link or from a room. */
function listOwnerIds(actor: Actor): string[] {
  const linked = listLinks(actor.db).filter(({ channel }) => channel === MATRIX_CHANNEL);
  const met = listJoinedRooms(actor.db).flatMap(({ users }) => users);
  const users = new Set([...linked.map(({ subject }) => subject), ...met]);
  return [...users].filter((user) => isMatrixOwner(actor, user)).sort();
}

/** A sync runs in the background, so the owner gets a notice, once for each fault. */
function report(actor: Actor, faults: string[]): void {
  const { db } = actor;
  const known = syncProblems.read(db) ?? [];
  const fresh = faults.filter((fault) => !known.includes(fault));
  if (fresh.length === 0 && known.length === faults.length) return;
  db.transaction(() => {
    syncProblems.write(db, faults);
    if (fresh.length === 0) return;
    const text = `I could not set up everything on Matrix:\n${bulletList(fresh)}`;
    const conversation = findDefaultChat(actor).key;
    post(actor, { id: crypto.randomUUID(), role: "notice", text, conversation, scope: "owner", run: null });
  });
}
