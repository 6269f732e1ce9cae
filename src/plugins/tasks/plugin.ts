import { z } from "zod";
import {
  type Actor,
  apiAddress,
  ConversationName,
  conversations,
  endpoint,
  openConversation,
  openRuns,
  type Plugin,
  portable,
  readConversation,
  requireStorage,
  Timestamp,
  timestamp,
} from "../../actor/index.ts";
import { sessionCommand, sessionsCommand, tasksCommand } from "./commands.ts";
import { taskMerger } from "./merger.ts";
import { TASK_STATUSES, tasks as taskRows } from "./tables.ts";
import {
  cancelTask,
  continueTask,
  deleteTask,
  listTasks,
  originEraser,
  readTaskStatus,
  requireTask,
  sessionEraser,
  startTask,
  type Task,
  taskRuns,
} from "./tasks.ts";
import { askUser, TaskText, taskManage, taskStart, undoableTask } from "./tools.ts";

const BRIEF = "You are working on a background task. Your final answer is the report that the user gets.";

const ById = z.object({ id: z.string() });
const ShownTask = ById.extend({
  name: z.string().optional().describe("Of a named session"),
  title: z.string(),
  status: z.enum(TASK_STATUSES),
  conversation: z.string().describe("Where it reports"),
  run: z.string().optional().describe("While it is running, to follow its events"),
  at: Timestamp,
});

const endpoints = [
  endpoint({
    method: "post",
    path: "/api/tasks",
    summary: "Start a background task",
    body: z.strictObject({ task: TaskText, conversation: ConversationName.optional() }),
    status: 201,
    response: ShownTask,
    run(actor, { body }) {
      requireStorage(actor);
      const origin = openConversation(actor.db, apiAddress(body.conversation), body.task);
      return show(actor, startTask(actor, origin, { text: body.task, untrusted: false }));
    },
  }),
  endpoint({
    method: "get",
    path: "/api/tasks",
    summary: "List background tasks, newest first",
    response: z.object({ tasks: z.array(ShownTask) }),
    run: (actor) => ({ tasks: listTasks(actor).map((task) => show(actor, task)) }),
  }),
  endpoint({
    method: "post",
    path: "/api/tasks/{id}/reply",
    summary: "Answer a task's question, or give it more to do",
    params: ById,
    body: z.strictObject({ text: TaskText }),
    response: ShownTask,
    run(actor, { params: { id }, body: { text } }) {
      requireStorage(actor);
      continueTask(actor, requireTask(actor, id), { text, untrusted: false });
      return show(actor, requireTask(actor, id));
    },
  }),
  endpoint({
    method: "post",
    path: "/api/tasks/{id}/cancel",
    summary: "Stop a task",
    params: ById,
    response: ShownTask,
    run(actor, { params: { id } }) {
      cancelTask(actor, requireTask(actor, id));
      return show(actor, requireTask(actor, id));
    },
  }),
  endpoint({
    method: "delete",
    path: "/api/tasks/{id}",
    summary: "Stop a task and take it off the list. Its reports stay",
    params: ById,
    response: ById,
    run(actor, { params: { id } }) {
      deleteTask(actor, requireTask(actor, id));
      return { id };
    },
  }),
];

export const tasks: Plugin = {
  name: "tasks",
  tools: [taskStart, taskManage],
  commands: [tasksCommand, sessionCommand, sessionsCommand],
  runKinds: [taskRuns],
  data: {
    tables: [
      portable(taskRows, {
        erase: sessionEraser,
        merge: taskMerger,
        // The approval that it waited for stays behind.
        adapt: (row) => (row.status === "waiting" ? { ...row, status: "stopped" as const } : row),
        references: [
          { from: taskRows.conversation, to: conversations.key },
          { from: taskRows.origin, to: conversations.key },
        ],
      }),
    ],
    erasers: [originEraser],
    undo: [undoableTask],
  },
  on: {
    prepareTurn: ({ conversation }) =>
      conversation.channel === taskRuns.name ? { tools: [askUser], instructions: BRIEF } : undefined,
  },
  http: { endpoints },
};

function show(actor: Actor, task: Task): z.infer<typeof ShownTask> {
  const { db } = actor;
  return {
    id: task.id,
    name: task.name ?? undefined,
    title: readConversation(db, task.conversation).title,
    status: readTaskStatus(actor, task),
    conversation: readConversation(db, task.origin).name,
    run: openRuns(db, task.conversation)[0]?.id,
    at: timestamp(task.at),
  };
}
