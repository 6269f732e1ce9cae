import type { Actor } from "../../actor/interfaces/actor.ts";
import { conversationsIn } from "../../actor/conversations/conversations.ts";
import { stopTurn } from "../../actor/turn/end-turn.ts";
import { openRuns } from "../../actor/runs/runs.ts";
import { dropShare, listShares, type Share, saveShare } from "../../actor/conversations/shares.ts";
import { dropSteps, readSteps } from "../../actor/runs/steps.ts";
import { dropSummaries } from "../../actor/conversations/summaries.ts";
import { folderOf } from "../../platform/file-path.ts";
import { RESULTS, shelfOf } from "../../actor/workspace/paths.ts";
import { dropFile, filesIn, findFile } from "../../actor/workspace/store.ts";
import type { Database } from "../../platform/db/database.ts";
import { MAX_GRANTED } from "../../cortex/recall/delegate.ts";
import { storedMemory } from "../../cortex/journal/projection.ts";
import { messagesBefore } from "../../cortex/messages/messages.ts";
import { Refusal } from "../../platform/errors.ts";
import type { Room } from "./rooms.ts";

export type Thing = Omit<Share, "scope">;

/** In place of one thing to take back. */
export const ALL = "all";
const PAGE = 200;

/** The memory with that id, or the file at that path. */
export function findThing(db: Database, what: string): Thing | undefined {
  const memory = storedMemory(db, what);
  if (memory) return { kind: "memory", ref: memory.id, version: memory.version.number };
  const file = findFile(db, folderOf(what));
  return file && shelfOf(file.path) === "files" ? { kind: "file", ref: file.path, version: null } : undefined;
}

export function requireThing(db: Database, what: string): Thing {
  const thing = findThing(db, what);
  if (thing) return thing;
  throw new Refusal("not_found", `"${what}" is neither the id of a memory nor the path of a file.`);
}

/** A memory's words, or a file's path. */
export function wordsOf(db: Database, { kind, ref }: Thing): string {
  return (kind === "memory" && storedMemory(db, ref)?.text) || ref;
}

export function share(db: Database, { scope }: Pick<Room, "scope">, thing: Thing): void {
  if (listShares(db, scope).filter(({ ref }) => ref !== thing.ref).length >= MAX_GRANTED)
    throw new Refusal("too_large", `At most ${MAX_GRANTED} things can be shared with one room.`);
  saveShare(db, { ...thing, scope });
}

/** Returns how many things it took back. */
export function takeBack(actor: Actor, room: Omit<Room, "names">, what: string): number {
  const { db } = actor;
  const shares = listShares(db, room.scope).filter(({ ref }) => what === ALL || ref === folderOf(what));
  if (shares.length === 0)
    throw new Refusal(
      "not_found",
      `${what === ALL ? "Nothing is" : `"${what}" is not`} shared with that room.`,
    );
  db.transaction(() => {
    for (const each of shares) dropShare(db, each);
    dropReadings(actor, room);
  });
  return shares.length;
}

/** What was said in the room stays said. What the agent only read there would come back in its next prompts. */
function dropReadings(actor: Actor, { channel, id, scope }: Omit<Room, "names">): void {
  const { db, turns } = actor;
  for (const { key } of conversationsIn(db, channel, id)) {
    for (const run of openRuns(db, key)) {
      if (run.scope === scope && (turns.has(run.id) || readSteps(db, run.id).length > 0))
        stopTurn(actor, run.id);
    }
    for (let before: number | undefined = Number.MAX_SAFE_INTEGER; before; ) {
      const { lines, next } = messagesBefore(
        db,
        { reads: [scope], writes: scope },
        { conversation: key, before, limit: PAGE },
      );
      for (const { run, steps } of lines) if (run && steps > 0) dropSteps(db, run);
      before = next;
    }
  }
  dropSummaries(db, scope);
  for (const file of filesIn(db, RESULTS)) if (file.scope === scope && !file.uploaded) dropFile(db, file);
}
