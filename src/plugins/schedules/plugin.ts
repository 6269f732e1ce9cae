import { gt } from "drizzle-orm";
import {
  conversations,
  type DataPolicy,
  importJobRuns,
  isJobPaused,
  type JobRun,
  listJobRuns,
  type Merger,
  type Plugin,
  parseInput,
  portable,
  setJobPaused,
} from "../../actor/index.ts";
import { shortId } from "../../platform/index.ts";
import { cronCommand } from "./command.ts";
import { scheduleEndpoints } from "./endpoints.ts";
import { fireJob, scheduleTrigger } from "./firing.ts";
import { checkScheduleLimit, findRoomReminders, pauseTasks, scheduleEraser } from "./schedules.ts";
import { schedulesSection } from "./section.ts";
import { arm, isDeclared, listSchedules, moveRoomSchedules, type Schedule, saveSchedule } from "./store.ts";
import { schedules as scheduleRows } from "./tables.ts";
import { scheduleManage, scheduleTask, setReminder } from "./tools.ts";
import { undoableSchedule } from "./undo.ts";
import { When } from "./when.ts";

const AT_ONCE = 50;

/** Schedules follow an account that is linked to another. */
const scheduleMerger: Merger<{ key: string; schedule: Schedule; paused: boolean; runs: JobRun[] }> = {
  name: "schedules",
  export: (actor, after = "") =>
    actor.db
      .select()
      .from(scheduleRows)
      .where(gt(scheduleRows.id, after))
      .orderBy(scheduleRows.id)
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

const scheduleData: DataPolicy = {
  tables: [
    portable(scheduleRows, {
      erase: scheduleEraser,
      merge: scheduleMerger,
      references: [{ from: scheduleRows.conversation, to: conversations.key }],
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

export const schedules: Plugin = {
  name: "schedules",
  priority: 4,
  tools: [setReminder, scheduleTask, scheduleManage],
  commands: [cronCommand],
  triggers: [scheduleTrigger],
  jobs: [fireJob],
  config: [schedulesSection],
  data: scheduleData,
  on: { roomMoved: moveRoomSchedules, findRoomData: findRoomReminders, revokeAccess: pauseTasks },
  http: { endpoints: scheduleEndpoints },
};
