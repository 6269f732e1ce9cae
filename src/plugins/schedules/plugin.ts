import type { Plugin } from "../../actor/plugin.ts";
import { cronCommand } from "./command.ts";
import { endpoints } from "./endpoints.ts";
import { fireJob, scheduleTrigger } from "./firing.ts";
import { followRoom, holding, scheduleMover } from "./moving.ts";
import { findRoomReminders, pauseTasks, scheduleForgetter } from "./schedules.ts";
import { schedulesSection } from "./section.ts";
import { scheduleManage, scheduleTask, setReminder } from "./tools.ts";
import { undoableSchedule } from "./undo.ts";

export const schedules: Plugin = {
  undoables: [undoableSchedule],
  holding,
  tools: [setReminder, scheduleTask, scheduleManage],
  commands: [cronCommand],
  triggers: [scheduleTrigger],
  jobs: [fireJob],
  sections: [schedulesSection],
  forgetters: [scheduleForgetter],
  movers: [scheduleMover],
  onRoomMoved: followRoom,
  findRoomData: findRoomReminders,
  revokeAccess: pauseTasks,
  endpoints,
};
