// Keeps the workspace's copy of the threads up to date. Each pass compares it with the log, and needs no other.

import { type Actor, agentsSection, type Eraser, getConfig, readConversation } from "../../actor/index.ts";
import { type Database, type Job, UserError } from "../../platform/index.ts";
import { ALL_ROOMS, copyFaults, recordFaults } from "./faults.ts";
import { fileName, folderName, INDEX_FILE, type RoomList } from "./format.ts";
import { emptyReport, exportRoom, sweep } from "./pass.ts";
import { describeRoom, exportedRooms } from "./rooms.ts";
import { listThreads, threadFile } from "./threads.ts";
import { threadsThatFit, workspaceTarget } from "./workspace.ts";

/** Lets a burst of changes share one pass, and a turn start before it. */
const DELAY_MS = 400;

/** By room: the earliest start of the planned pass, and the start of the last finished pass. */
const times = new WeakMap<Database, Map<string, { planned: number; done: number }>>();

export function isCopying(actor: Actor): boolean {
  return Object.values(getConfig(actor, agentsSection)).some(({ thread_exports }) => thread_exports);
}

export function scheduleCopy({ db, agenda }: Actor, room = ALL_ROOMS): void {
  const time = getCopyTimes(db, room);
  if (time.planned > Date.now()) return;
  time.planned = Date.now() + DELAY_MS;
  agenda.enqueue({ lane: copyJob.name, job: copyJob.name, ref: JSON.stringify([room, time.planned]) });
}

export const copyJob: Job<Actor> = {
  name: "matrix.export",
  async run(actor, ref) {
    const [room, due] = JSON.parse(ref) as [string, number];
    const time = getCopyTimes(actor.db, room);
    if (time.done >= due) return;
    await scheduler.wait(Math.max(0, due - Date.now()));
    const began = Date.now();
    if (!isCopying(actor)) clear(actor);
    else if (room === ALL_ROOMS) copyAll(actor);
    else await copyRoom(actor, room);
    time.done = began;
  },
};

/** Forgetting cannot wait, so the files of changed threads are deleted at once. The next pass writes them again. */
export const threadExportEraser: Eraser = {
  stage: "copies",
  *find(actor, { phrases, affected }) {
    if (!copyFaults.read(actor.db)) return;
    const versionsIn = (room: RoomList["rooms"][number]): Map<string, string> => {
      const { threads } = listThreads(actor.db, { ...room, name: null, alias: null });
      return new Map(threads.map(({ id, version }) => [id, version]));
    };
    const reached = new Set(affected.values().map((key) => readConversation(actor.db, key).room));
    for (const room of chosenRooms(actor).rooms) {
      if (!phrases && !reached.has(room.id)) continue;
      const before = versionsIn(room);
      yield {
        erase() {
          const after = versionsIn(room);
          const changed = [...before].filter(([id, version]) => after.get(id) !== version);
          if (changed.length === 0) return;
          const folder = workspaceTarget(actor).folder(folderName(room.key));
          for (const file of [...changed.map(([id]) => fileName(id)), INDEX_FILE]) folder.remove(file);
          scheduleCopy(actor, room.id);
        },
      };
    }
  },
};

function chosenRooms(actor: Actor): RoomList {
  const agents = new Map(Object.entries(getConfig(actor, agentsSection)));
  return exportedRooms(actor, ({ joined, configured = [] }) =>
    joined.some((name) => {
      const wish = agents.get(name)?.thread_exports;
      return typeof wish === "object" ? wish.invited_rooms || configured.includes(name) : wish;
    }),
  );
}

function copyAll(actor: Actor): void {
  const list = chosenRooms(actor);
  const report = emptyReport();
  sweep(workspaceTarget(actor), list, list.rooms.length, report);
  recordFaults(actor, list, ALL_ROOMS, report);
  for (const { id } of list.rooms) scheduleCopy(actor, id);
}

async function copyRoom(actor: Actor, id: string): Promise<void> {
  const { db } = actor;
  const list = chosenRooms(actor);
  const chosen = list.rooms.find((room) => room.id === id);
  if (!chosen) return;
  const report = emptyReport();
  try {
    const room = await describeRoom(actor, chosen);
    const all = listThreads(db, room);
    const threads = threadsThatFit(db, folderName(room.key), list.rooms.length, all.threads);
    if (threads.length < all.threads.length)
      report.warnings.push(
        `${folderName(room.key)} holds only its latest threads, for lack of room in the workspace.`,
      );
    const render = async ({ id: thread }: { id: string }): Promise<string> => {
      // A first pass can be long, and messages must not wait for it.
      await scheduler.wait(0);
      return threadFile(db, room, thread);
    };
    await exportRoom(workspaceTarget(actor), { ...all, threads }, render, report);
  } catch (error) {
    if (!(error instanceof UserError) || error.code === "unavailable") throw error;
    report.failures.push(`${folderName(chosen.key)} was not exported. ${error.message}`);
  }
  recordFaults(actor, list, id, report);
}

function clear(actor: Actor): void {
  const none = exportedRooms(actor, () => false);
  // Counted as a pass that reached a room, so that folders of unknown rooms are removed too.
  sweep(workspaceTarget(actor), none, 1, emptyReport());
  copyFaults.clear(actor.db);
}

function getCopyTimes(db: Database, room: string): { planned: number; done: number } {
  return times.getOrInsert(db, new Map()).getOrInsert(room, { planned: 0, done: 0 });
}
