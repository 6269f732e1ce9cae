import { quote } from "../../actor/approvals/track-change.ts";
import type { Undoable } from "../../actor/interfaces/undoable.ts";
import { dismiss, wake } from "./automatrix.ts";
import { isOpen, listOpportunities, setStatus } from "./queue.ts";
import type { Opportunity } from "./tables.ts";

export const undoableOpportunity: Undoable<Opportunity> = {
  kind: "opportunity",
  read: ({ db }, id) => listOpportunities(db).find((each) => each.id === id) ?? null,
  compared: (opportunity) => (isOpen(opportunity) ? "open" : opportunity.status),
  describe: (_actor, id, before, after) =>
    `${before ? "Dismissed from" : "Added to"} the Automatrix queue: ${quote(after?.task ?? "")} (${id}).`,
  restore(actor, id, before) {
    if (!before) return dismiss(actor, id);
    setStatus(actor.db, before, "queued");
    wake(actor);
  },
};
