// Schedules follow an account that is imported or linked to another, and a room that gets a new id.

import { eq, gt } from "drizzle-orm";
import type { Actor } from "../../actor/interfaces/actor.ts";
import { roomScope } from "../../actor/audience/audience.ts";
import { parseInput } from "../../actor/http/endpoint.ts";
import { carried, type DataPolicy } from "../../actor/interfaces/table-policy.ts";
import type { Mover } from "../../actor/interfaces/merger.ts";
import type { RoomMove } from "../../actor/interfaces/events.ts";
import { conversations } from "../../actor/conversations/tables.ts";
import { type JobRun, runsOf } from "../../actor/triggers/history.ts";
import { isPaused, setPaused } from "../../actor/triggers/jobs.ts";
import { unpackRuns } from "../../actor/triggers/moving.ts";
import { shortId } from "../../platform/hash.ts";
import { checkPlan, scheduleForgetter } from "./schedules.ts";
import { arm, isDeclared, listSchedules, type Schedule, saveSchedule } from "./store.ts";
import { schedules } from "./tables.ts";
import { When } from "./when.ts";
import { undoableSchedule } from "./undo.ts";

const AT_ONCE = 50;

export const scheduleMover: Mover<{ key: string; schedule: Schedule; paused: boolean; runs: JobRun[] }> = {
  name: "schedules",
  pack: (actor, after = "") =>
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
        paused: isPaused(actor, schedule.id),
        runs: runsOf(actor.db, schedule.id),
      })),
  unpack(actor, { schedule, paused, runs }, move) {
    // The configuration that declared it stays behind, so it becomes an ordinary one.
    const id = isDeclared(schedule) ? shortId("s") : schedule.id;
    const conversation = (schedule.conversation && move.keyOf("conversation", schedule.conversation)) ?? null;
    if (paused) setPaused(actor, id, true);
    saveSchedule(actor, { ...schedule, id, conversation });
    unpackRuns(actor, id, runs, move);
  },
};

export function followRoom({ db }: Actor, { from, to }: RoomMove): void {
  db.update(schedules)
    .set({ scope: roomScope(to) })
    .where(eq(schedules.scope, roomScope(from)))
    .run();
}

export const scheduleData: DataPolicy = {
  tables: [
    carried(schedules, { erase: scheduleForgetter, merge: scheduleMover,
      references: [{ from: schedules.conversation, to: conversations.key }],
      adapt(schedule, actor) {
        const { cron, every, timezone, next } = schedule;
        parseInput(When, { cron: cron ?? undefined, every: every ?? undefined, timezone });
        if (next !== null) checkPlan(actor, 1);
        return schedule;
      },
    }),
  ],
  undo: [undoableSchedule],
onImport(actor) {
    for (const schedule of listSchedules(actor.db)) arm(actor, schedule);
  },
};
