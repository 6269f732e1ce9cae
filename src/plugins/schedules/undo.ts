import {
  isJobPaused,
  quoteUntrusted,
  readConversation,
  setJobPaused,
  type Undoable,
} from "../../actor/index.ts";
import { inlineCode } from "../../platform/index.ts";
import { checkScheduleLimit, replaceSchedule } from "./schedules.ts";
import { findSchedule, removeSchedule, type Schedule } from "./store.ts";
import { describeRhythm, nextAfter } from "./when.ts";
import { describeSchedule } from "./wording.ts";

interface ScheduleState {
  schedule: Schedule;
  paused: boolean;
}

export const undoableSchedule: Undoable<ScheduleState> = {
  kind: "schedule",
  read(actor, id) {
    const schedule = findSchedule(actor.db, id);
    return schedule ? { schedule, paused: isJobPaused(actor, id) } : null;
  },
  // One that repeats is still the same after it has fired.
  compared: ({ schedule: { text, cron, every, timezone, next, conversation }, paused }) => [
    ...[text, cron, every, timezone, conversation, paused],
    cron || every ? null : next,
  ],
  describe(actor, id, before, after) {
    if (!after) {
      const { schedule } = before as ScheduleState;
      return `Deleted the ${schedule.kind} ${quoteUntrusted(schedule.text)} (${id}, ${describeRhythm(schedule)}).`;
    }
    const { kind, text, conversation, scope } = after.schedule;
    const state = describeSchedule(actor, after.schedule);
    if (!before) return `Added the ${kind} ${quoteUntrusted(text)}. ${state}`;
    const was = before.schedule;
    const moved = scope === "owner" && conversation !== null && conversation !== was.conversation;
    const place = moved
      ? ` It now goes to ${inlineCode(readConversation(actor.db, conversation).title)}.`
      : "";
    const rewritten = text === was.text ? "" : ` to ${quoteUntrusted(text)}`;
    return `Changed the ${kind} ${quoteUntrusted(was.text)}${rewritten}. ${state}${place}`;
  },
  restore(actor, id, before) {
    if (!before) return removeSchedule(actor, id);
    const { schedule, paused } = before;
    const present = findSchedule(actor.db, id);
    if (!present && schedule.next !== null) checkScheduleLimit(actor, 1);
    // One that repeats goes on from now. One that does not, and whose time has passed, fires late.
    const now = Date.now();
    const due = schedule.next;
    const next = due === null || due > now ? due : (nextAfter({ ...schedule, next: due }, now) ?? due);
    setJobPaused(actor, id, paused);
    replaceSchedule(actor, present, { ...schedule, next });
  },
};
