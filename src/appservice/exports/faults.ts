// Records what the workspace's copy lacks. A pass runs in the background, so the owner gets one notice for each fault.
import { type Actor, findDefaultChat, post } from "../../actor/index.ts";
import { bulletList, inlineCode, kv, logError } from "../../platform/index.ts";
import type { RoomList } from "./format.ts";
import type { ExportReport } from "./pass.ts";

export const ALL_ROOMS = "";
const FAULTS_KEPT = 10;

/** Present while the workspace has a copy: what the latest pass over each room has to report. It names only ids. */
export const copyFaults = kv<Record<string, string[]>>("thread-exports");

export function recordFaults(actor: Actor, { rooms }: RoomList, room: string, report: ExportReport): void {
  const { db } = actor;
  const before = copyFaults.read(db);
  // Sorted, since threads change places with each message.
  const faults = [...report.warnings, ...report.failures.toSorted()].slice(0, FAULTS_KEPT);
  const after = Object.fromEntries(
    Object.entries({ ...before, [room]: faults }).filter(
      ([id, lines]) => lines.length > 0 && (id === ALL_ROOMS || rooms.some((each) => each.id === id)),
    ),
  );
  if (JSON.stringify(before) === JSON.stringify(after)) return;
  const fresh = faults.filter((fault) => !before?.[room]?.includes(fault));
  db.transaction(() => {
    copyFaults.write(db, after);
    if (fresh.length > 0) tellOwner(actor, fresh);
  });
  for (const fault of fresh) logError("thread-exports.incomplete", fault, { room });
}

function tellOwner(actor: Actor, faults: string[]): void {
  const text = `I could not bring the workspace's copy of your threads up to date. The messages are still in their rooms.\n${bulletList(faults.map(inlineCode))}`;
  const conversation = findDefaultChat(actor).key;
  post(actor, { id: crypto.randomUUID(), role: "notice", text, conversation, scope: "owner", run: null });
}
