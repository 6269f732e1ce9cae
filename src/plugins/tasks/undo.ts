import { openRuns, quoteUntrusted, type Undoable } from "../../actor/index.ts";
import { positionsIn, readMessage } from "../../cortex/index.ts";
import { deleteTask, findTask, requireTask } from "./tasks.ts";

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
