import type { Database } from "../platform/db/database.ts";
import { UserError } from "../platform/errors.ts";
import { rateLimit } from "../platform/rate-limit.ts";
import { commitChange, findStoredMemory, type Memory, requireNotRebuilding } from "./journal/projection.ts";
import { canChange, canRead, type MemoryView } from "./scope.ts";

const mayLogViolation = rateLimit(10, 20);

export function inView(view: MemoryView, { id, scope }: Memory): boolean {
  return canRead(view, scope) || (view.granted?.includes(id) ?? false);
}

/**
 * Finds a memory by its id, or throws. Asking for one outside the view is journaled, and looks to the caller like
 * a memory that does not exist. Call it outside a transaction, or the error would roll that journal entry back.
 */
export function requireMemory(
  db: Database,
  view: MemoryView,
  id: string,
  action: "read" | "change" = "read",
): Memory {
  requireNotRebuilding(db);
  const memory = findStoredMemory(db, id);
  const visible = memory && inView(view, memory);
  if (visible && (action === "read" || canChange(view, memory.scope))) return memory;
  if (memory && mayLogViolation(db))
    commitChange(db, "scopes", { kind: "violation", content: { memory: id, action } });
  throw visible
    ? new UserError("forbidden", `The memory ${id} can be read from here, but not changed.`)
    : new UserError("not_found", `There is no memory "${id}".`);
}
