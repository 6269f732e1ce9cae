import { z } from "zod";
import { quoteUntrusted, tool, trackChange, trackCreation, type Undoable } from "../../actor/index.ts";
import { dismiss, wakeAutomatrix } from "./automatrix.ts";
import {
  addOpportunity,
  findSame,
  isOpen,
  listOpportunities,
  openQueue,
  setStatus,
  Task,
  Value,
} from "./queue.ts";
import type { Opportunity } from "./tables.ts";

export const automatrixTool = tool({
  name: "automatrix",
  description:
    "Note a chance to help that the user did not ask for, such as research or a draft, to work on later. Or list or dismiss those noted.",
  parameters: z.object({
    action: z.enum(["note", "list", "dismiss"]),
    task: Task.optional().describe("A brief that stands on its own"),
    value: Value.describe("How much it would help"),
    id: z.string().optional(),
  }),
  effect: "write",
  visible: () => true,
  repeatable: true,
  surface: "action",
  run(context, { action, task, value, id = "" }) {
    const { actor, run, tainted } = context;
    const { db } = actor;
    if (action === "list") {
      const open = openQueue(db);
      return {
        text:
          open.map((each) => `- ${each.id} (${each.status}): ${each.task}`).join("\n") ||
          "Nothing is queued.",
        untrusted: open.some(({ untrusted }) => untrusted),
      };
    }
    if (action === "dismiss") {
      trackChange(context, undoableOpportunity, id, () => dismiss(actor, id));
      return "Dismissed.";
    }
    if (!task) throw new Error("task: a note needs one.");
    const same = findSame(db, task);
    if (same) return `That was noted before, as ${same.id}, and is ${same.status}.`;
    const noted = trackCreation(context, undoableOpportunity, () =>
      addOpportunity(db, { task, value, message: run.question, untrusted: tainted() }),
    );
    wakeAutomatrix(actor);
    return `Noted as ${noted.id}.`;
  },
});

export const undoableOpportunity: Undoable<Opportunity> = {
  kind: "opportunity",
  read: ({ db }, id) => listOpportunities(db).find((each) => each.id === id) ?? null,
  compared: (opportunity) => (isOpen(opportunity) ? "open" : opportunity.status),
  describe: (_actor, id, before, after) =>
    `${before ? "Dismissed from" : "Added to"} the Automatrix queue: ${quoteUntrusted(after?.task ?? "")} (${id}).`,
  restore(actor, id, before) {
    if (!before) return dismiss(actor, id);
    setStatus(actor.db, before, "queued");
    wakeAutomatrix(actor);
  },
};
