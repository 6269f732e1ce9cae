// The rows of changes, and their list, which code puts under the answer whatever the model wrote.

import { and, desc, eq, gt, lte, ne } from "drizzle-orm";
import { stringsIn } from "../../agent/transcript.ts";
import type { Choice } from "../../cortex/messages/messages.ts";
import { type Database, param, prepared, upsertRow } from "../../platform/db/database.ts";
import { joinParagraphs } from "../../platform/markdown.ts";
import { findRootRun } from "../audience/parent-turns.ts";
import type { Eraser } from "../interfaces/eraser.ts";
import type { TurnContext } from "../interfaces/tool.ts";
import { changes, type TrackedChange } from "./tables.ts";

export const UNDO_DAYS = 30;
/** Nobody would read a longer list, so further changes need approval. */
const MAX_LISTED = 30;
const CHANGES_HEADING = "Changed after reading outside text:";
/** Matrix shows ten buttons at most. */
const MAX_BUTTONS = 10;

interface MessageBody {
  text: string;
  choices: Choice[];
}

const byRun = prepared((db) =>
  db
    .select()
    .from(changes)
    .where(eq(changes.run, param("run")))
    .orderBy(changes.number),
);

export function listRunChanges(db: Database, run: string): TrackedChange[] {
  return byRun(db).all({ run });
}

export function isChangeListFull(context: TurnContext): boolean {
  return listRunChanges(context.actor.db, findRootRun(context)).length >= MAX_LISTED;
}

export function findChange(db: Database, id: string): TrackedChange | undefined {
  return db
    .select()
    .from(changes)
    .where(and(eq(changes.id, id), gt(changes.at, cutoff())))
    .get();
}

/** Newest first: of one conversation, or of all. */
export function recentChanges(db: Database, limit: number, conversation?: number): TrackedChange[] {
  const here = conversation === undefined ? undefined : eq(changes.conversation, conversation);
  return db
    .select()
    .from(changes)
    .where(and(here, ne(changes.state, "unlisted"), gt(changes.at, cutoff())))
    .orderBy(desc(changes.at), desc(changes.number))
    .limit(limit)
    .all();
}

/** What Undo could still put back, of one kind. */
export function restorableStates(db: Database, kind: string): Pick<TrackedChange, "ref" | "before">[] {
  return db
    .select({ ref: changes.ref, before: changes.before })
    .from(changes)
    .where(and(eq(changes.kind, kind), gt(changes.at, cutoff())))
    .all();
}

export function saveChange(db: Database, change: TrackedChange): void {
  upsertRow(db, changes, change);
}

export function dropChange(db: Database, id: string): void {
  db.delete(changes).where(eq(changes.id, id)).run();
}

export function dropExpiredChanges(db: Database): void {
  db.delete(changes).where(lte(changes.at, cutoff())).run();
}

/** Erases the records of changes that hold forgotten text, so that Undo cannot bring it back. */
export const changeEraser: Eraser = {
  *find({ db }, { touches, memories, histories, conversations }, found) {
    const runs = new Set(found.map(({ run }) => run));
    for (const { id, run, conversation, ref, text, before, state, at } of db.select().from(changes).all()) {
      const erase = (): void => dropChange(db, id);
      const isOrphaned = conversations.has(conversation) || (state !== "unlisted" && runs.has(run));
      const isOfMemory = ref.split(" ").some((part) => memories.has(part) || histories.has(part));
      const item = { kind: "undo record", id, text };
      // The preview already lists an erased memory. Any other change remains but can no longer be undone, so it is
      // listed.
      if (isOfMemory) yield { erase };
      else if (isOrphaned) yield state !== "undone" && at > cutoff() ? { item, erase } : { erase };
      else if ([ref, text, ...stringsIn(before)].some(touches)) yield { item, erase };
    }
  },
};

function cutoff(): number {
  return Date.now() - UNDO_DAYS * 24 * 60 * 60_000;
}

/** Adds the changes that the user has not been shown yet to a message. Post it in the same transaction. */
export function withChanges(db: Database, run: string, { text, choices }: MessageBody): MessageBody {
  const list = listRunChanges(db, run).filter(({ state }) => state === "unlisted");
  const [first, second] = list;
  if (!first) return { text, choices };
  for (const [position, change] of list.entries())
    saveChange(db, { ...change, number: position + 1, state: "listed" });
  const lines = list.map((change, position) => `${position + 1}. ${change.text}`);
  const each = list.map(({ id }, position) => ({ label: `Undo ${position + 1}`, command: `/undo ${id}` }));
  const buttons = second
    ? [
        ...(choices.length + each.length < MAX_BUTTONS ? each : []),
        { label: "Undo all", command: `/undo ${first.id} all` },
      ]
    : [{ label: "Undo", command: `/undo ${first.id}` }];
  return { text: joinParagraphs(text, CHANGES_HEADING, lines.join("\n")), choices: [...choices, ...buttons] };
}
