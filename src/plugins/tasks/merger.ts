// Tasks and sessions follow an account that is linked to another. Their messages have arrived before them.
import { gt } from "drizzle-orm";
import {
  type Actor,
  findAgent,
  type InternalRun,
  type Merger,
  pendingApprovals,
  readConversation,
  updateTurnOptions,
} from "../../actor/index.ts";
import { tasks } from "./tables.ts";
import { findTask, type Task } from "./tasks.ts";

const AT_ONCE = 100;

type Limits = Pick<InternalRun, "tools" | "effects" | "chosen">;

export const taskMerger: Merger<{ key: string; task: Task; limits: Limits }> = {
  name: "tasks",
  export({ db }, after = "") {
    // An approval stays behind, so nothing could end the wait for it.
    const awaitingApproval = new Set(pendingApprovals(db).map(({ conversation }) => conversation));
    const page = db.select().from(tasks).where(gt(tasks.id, after)).orderBy(tasks.id).limit(AT_ONCE).all();
    return page.map((task) => {
      const { tools, effects, chosen = [] } = readConversation(db, task.conversation).setup ?? {};
      const status = awaitingApproval.has(task.conversation) ? "stopped" : task.status;
      return { key: task.id, task: { ...task, status }, limits: { tools, effects, chosen } };
    });
  },
  import(actor, { task, limits }, move) {
    const conversation = move.findNewKey("conversation", task.conversation) as number;
    const origin = move.findNewKey("conversation", task.origin) as number;
    const name = task.name && freeName(actor, task.name);
    actor.db
      .insert(tasks)
      .values({ ...task, name, conversation, origin })
      .run();
    updateTurnOptions(actor.db, conversation, {
      ...limits,
      cause: "task",
      home: { conversation: origin, scope: "owner" },
    });
  },
};

function freeName(actor: Actor, wanted: string): string {
  let name = wanted;
  for (let n = 2; findTask(actor, name) || findAgent(actor, name); n++) name = `${wanted}-${n}`;
  return name;
}
