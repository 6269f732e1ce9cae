import type { Plugin } from "../../actor/index.ts";
import { cronCommand } from "./command.ts";
import { moveRoomSchedules, scheduleData } from "./data-policy.ts";
import { scheduleEndpoints } from "./endpoints.ts";
import { fireJob, scheduleTrigger } from "./firing.ts";
import { findRoomReminders, pauseTasks } from "./schedules.ts";
import { schedulesSection } from "./section.ts";
import { scheduleManage, scheduleTask, setReminder } from "./tools.ts";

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
