// Schedules follow an account that is imported or linked to another, and a room that gets a new id.

import { eq, gt } from "drizzle-orm";
import {
  type Actor,
  conversations,
  type DataPolicy,
  importJobRuns,
  isJobPaused,
  type JobRun,
  listJobRuns,
  type Merger,
  parseInput,
  portable,
  type RoomMove,
  roomScope,
  setJobPaused,
} from "../../actor/index.ts";
import { shortId } from "../../platform/index.ts";
import { checkScheduleLimit, scheduleEraser } from "./schedules.ts";
import { arm, isDeclared, listSchedules, type Schedule, saveSchedule } from "./store.ts";
import { schedules } from "./tables.ts";
import { undoableSchedule } from "./undo.ts";
import { When } from "./when.ts";

const AT_ONCE = 50;

export const scheduleMerger: Merger<{ key: string; schedule: Schedule; paused: boolean; runs: JobRun[] }> = {
  name: "schedules",
  export: (actor, after = "") =>
    actor.db
      .select()
      .from(schedules)
      .where(gt(schedules.id, after))
      .orderBy(schedules.id)
      .limit(AT_ONCE)
      .all()
      .map((schedule) => ({
        key: schedule.id,
        schedule,
        paused: isJobPaused(actor, schedule.id),
        runs: listJobRuns(actor.db, schedule.id),
      })),
  import(actor, { schedule, paused, runs }, move) {
    // The configuration that declared it stays behind, so it becomes an ordinary one.
    const id = isDeclared(schedule) ? shortId("s") : schedule.id;
    const conversation =
      (schedule.conversation && move.findNewKey("conversation", schedule.conversation)) ?? null;
    if (paused) setJobPaused(actor, id, true);
    saveSchedule(actor, { ...schedule, id, conversation });
    importJobRuns(actor, id, runs, move);
  },
};

export function moveRoomSchedules({ db }: Actor, { from, to }: RoomMove): void {
  db.update(schedules)
    .set({ scope: roomScope(to) })
    .where(eq(schedules.scope, roomScope(from)))
    .run();
}

export const scheduleData: DataPolicy = {
  tables: [
    portable(schedules, {
      erase: scheduleEraser,
      merge: scheduleMerger,
      references: [{ from: schedules.conversation, to: conversations.key }],
      adapt(schedule, actor) {
        const { cron, every, timezone, next } = schedule;
        parseInput(When, { cron: cron ?? undefined, every: every ?? undefined, timezone });
        if (next !== null) checkScheduleLimit(actor, 1);
        return schedule;
      },
    }),
  ],
  undo: [undoableSchedule],
  onImport(actor) {
    for (const schedule of listSchedules(actor.db)) arm(actor, schedule);
  },
};
