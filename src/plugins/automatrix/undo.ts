import { quoteUntrusted, type Undoable } from "../../actor/index.ts";
import { dismiss, wakeAutomatrix } from "./automatrix.ts";
import { isOpportunityOpen, listOpportunities, setStatus } from "./queue.ts";
import type { Opportunity } from "./tables.ts";

export const undoableOpportunity: Undoable<Opportunity> = {
  kind: "opportunity",
  read: ({ db }, id) => listOpportunities(db).find((each) => each.id === id) ?? null,
  compared: (opportunity) => (isOpportunityOpen(opportunity) ? "open" : opportunity.status),
  describe: (_actor, id, before, after) =>
    `${before ? "Dismissed from" : "Added to"} the Automatrix queue: ${quoteUntrusted(after?.task ?? "")} (${id}).`,
  restore(actor, id, before) {
    if (!before) return dismiss(actor, id);
    setStatus(actor.db, before, "queued");
    wakeAutomatrix(actor);
  },
};
