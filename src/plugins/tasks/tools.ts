import { z } from "zod";
import {
  inheritTurnOptions,
  openRuns,
  ownWords,
  quoteUntrusted,
  readConversation,
  readQuestions,
  tool,
  trackCreation,
  type Undoable,
} from "../../actor/index.ts";
import { positionsIn, readMessage } from "../../cortex/index.ts";
import {
  cancelTask,
  continueTask,
  deleteTask,
  findTask,
  listTasks,
  readTaskStatus,
  requireTask,
  startTask,
} from "./tasks.ts";

export const TaskText = z.string().trim().min(1).max(20_000);

export const taskStart = tool({
  name: "task_start",
  description:
    "Start long work in the background. It reports into this conversation when it is done or has a question.",
  onDemand: "long work in the background",
  parameters: z.object({
    task: TaskText.describe("All that it needs to know: it cannot see this conversation"),
  }),
  effect: "write",
  visible: () => true,
  run(context, { task }) {
    const { actor, conversation, tainted } = context;
    if (conversation.setup?.cause) throw new Error("background work cannot start more of itself.");
    const { id } = trackCreation(context, undoableTask, () =>
      startTask(actor, conversation, { text: task, untrusted: tainted() }, inheritTurnOptions(context, task)),
    );
    return `Started ${id}. Do not wait for it.`;
  },
});

export const taskManage = tool({
  name: "task_manage",
  description: "List background tasks, pass the user's answer on to one, or cancel or delete one.",
  onDemand: true,
  parameters: z.object({
    action: z.enum(["list", "reply", "cancel", "delete"]),
    id: z.string().optional(),
    text: TaskText.optional().describe("For a reply: the user's whole message, word for word"),
  }),
  effect: "write",
  // A reply cannot be taken back, but the user has seen one that they wrote themselves.
  visible: ({ actor, run }, { action, text }) =>
    action === "list" ||
    (action === "reply" &&
      readQuestions(actor.db, run).some((message) => ownWords(message, run).trim() === text)),
  run({ actor, conversation, tainted }, { action, id = "", text }) {
    if (action === "list") {
      const listed = listTasks(actor);
      const lines = listed.map(
        (task) =>
          `- ${task.id} (${readTaskStatus(actor, task)}): ${readConversation(actor.db, task.conversation).title}`,
      );
      return {
        text: lines.join("\n") || "There are no tasks.",
        untrusted: listed.some(({ untrusted }) => untrusted),
      };
    }
    if (conversation.setup?.cause) throw new Error("background work cannot steer tasks.");
    const task = requireTask(actor, id);
    if (action !== "reply") (action === "cancel" ? cancelTask : deleteTask)(actor, task);
    else if (text) continueTask(actor, task, { text, untrusted: tainted() });
    else throw new Error("text: a reply needs one.");
    return "Done.";
  },
});

export const askUser = tool({
  name: "ask_user",
  description: "Ask the user something that you cannot go on without. The task pauses until they answer.",
  parameters: z.object({ question: z.string().trim().min(1).max(4000) }),
  effect: "write",
  visible: () => true,
  repeatable: true,
  run: (_context, { question }) => ({ text: "Asked. The next message is the answer.", ask: question }),
});

/** Only a task's start is tracked. Once it has been told more, it holds words that Undo must not take along. */
export const undoableTask: Undoable<{ briefs: string[] }> = {
  kind: "task",
  read(actor, id) {
    const { db } = actor;
    const task = findTask(actor, id);
    if (!task) return null;
    const messages = [
      ...positionsIn(db, task.conversation).map((seq) => readMessage(db, seq)),
      ...openRuns(db, task.conversation).flatMap(({ waiting }) => waiting ?? []),
    ];
    return { briefs: messages.filter(({ role }) => role === "trigger").map(({ text }) => text) };
  },
  describe: (_actor, id, _before, after) =>
    `Started the background task ${quoteUntrusted(after?.briefs[0] ?? "")} (${id}).`,
  restore: (actor, id) => deleteTask(actor, requireTask(actor, id)),
};
