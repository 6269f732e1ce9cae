import type { Database } from "../platform/db/database.ts";
import { commit, type Memory, requireWhole, storedMemory } from "./journal/projection.ts";
import { rateLimit } from "../platform/rate-limit.ts";
import { Refusal } from "../platform/errors.ts";
import { canChange, canRead, type View } from "./scope.ts";

const mayLogViolation = rateLimit(10, 20);

export function inView(view: View, { id, scope }: Memory): boolean {
  return canRead(view, scope) || (view.granted?.includes(id) ?? false);
}

/**
 * A memory by its id, or a refusal. Reaching outside the view is journaled, and looks to the caller just like a
 * memory that does not exist. Call it before a transaction, which the refusal would roll back.
 */
export function requireMemory(
  db: Database,
  view: View,
  id: string,
  action: "read" | "change" = "read",
): Memory {
  requireWhole(db);
  const memory = storedMemory(db, id);
  const visible = memory && inView(view, memory);
  if (visible && (action === "read" || canChange(view, memory.scope))) return memory;
  if (memory && mayLogViolation(db))
    commit(db, "scopes", { kind: "violation", content: { memory: id, action } });
  throw visible
    ? new Refusal("forbidden", `The memory ${id} can be read from here, but not changed.`)
    : new Refusal("not_found", `There is no memory "${id}".`);
}
