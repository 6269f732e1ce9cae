import { findStoredMemory } from "../../../cortex/journal/projection.ts";
import { messagesBefore } from "../../../cortex/messages/messages.ts";
import { MAX_GRANTED } from "../../../cortex/recall/delegate.ts";
import type { Database } from "../../../platform/db/database.ts";
import { UserError } from "../../../platform/errors.ts";
import { parseFolderPath } from "../../../platform/file-path.ts";
import { listRoomConversations } from "../../conversations/conversations.ts";
import { dropShare, listShares, type Share, saveShare } from "../../conversations/shares.ts";
import { dropSummaries } from "../../conversations/summaries.ts";
import type { Actor } from "../../interfaces/actor.ts";
import { openRuns } from "../../runs/runs.ts";
import { dropSteps, readSteps } from "../../runs/steps.ts";
import { stopTurn } from "../../turn/end-turn.ts";
import { getFileArea, RESULTS_FOLDER } from "../../workspace/paths.ts";
import { dropFile, filesIn, findFile } from "../../workspace/store.ts";
import type { SharedRoom } from "./rooms.ts";

export type Shareable = Omit<Share, "scope">;

/** In place of one thing to take back. */
export const ALL = "all";
const PAGE = 200;

/** The memory with that id, or the file at that path. */
export function findShareable(db: Database, what: string): Shareable | undefined {
  const memory = findStoredMemory(db, what);
  if (memory) return { kind: "memory", ref: memory.id, version: memory.version.number };
  const file = findFile(db, parseFolderPath(what));
  if (!file || getFileArea(file.path) !== "files") return undefined;
  return { kind: "file", ref: file.path, version: null };
}

export function requireShareable(db: Database, what: string): Shareable {
  const thing = findShareable(db, what);
  if (thing) return thing;
  throw new UserError("not_found", `"${what}" is neither the id of a memory nor the path of a file.`);
}

/** A memory's words, or a file's path. */
export function readShareLabel(db: Database, { kind, ref }: Shareable): string {
  return (kind === "memory" && findStoredMemory(db, ref)?.text) || ref;
}

export function share(db: Database, { scope }: SharedRoom, thing: Shareable): void {
  if (listShares(db, scope).filter(({ ref }) => ref !== thing.ref).length >= MAX_GRANTED)
    throw new UserError("too_large", `At most ${MAX_GRANTED} things can be shared with one room.`);
  saveShare(db, { ...thing, scope });
}

export function unshare(actor: Actor, room: SharedRoom, what: string): void {
  const { db } = actor;
  const shares = listShares(db, room.scope).filter(
    ({ ref }) => what === ALL || ref === parseFolderPath(what),
  );
  if (shares.length === 0)
    throw new UserError(
      "not_found",
      `${what === ALL ? "Nothing is" : `"${what}" is not`} shared with that room.`,
    );
  db.transaction(() => {
    for (const each of shares) dropShare(db, each);
    dropReadings(actor, room);
  });
}

/** Erases the steps, summaries and results that may quote what is no longer shared. The room's messages stay. */
function dropReadings(actor: Actor, { channel, id, scope }: SharedRoom): void {
  const { db, turns } = actor;
  const view = { reads: [scope], writes: scope };
  for (const { key } of listRoomConversations(db, channel, id)) {
    for (const run of openRuns(db, key)) {
      if (run.scope === scope && (turns.has(run.id) || readSteps(db, run.id).length > 0))
        stopTurn(actor, run.id);
    }
    for (let before: number | undefined = Number.MAX_SAFE_INTEGER; before; ) {
      const { lines, next } = messagesBefore(db, view, { conversation: key, before, limit: PAGE });
      for (const { run, steps } of lines) if (run && steps > 0) dropSteps(db, run);
      before = next;
    }
  }
  dropSummaries(db, scope);
  for (const file of filesIn(db, RESULTS_FOLDER))
    if (file.scope === scope && !file.uploaded) dropFile(db, file);
}
