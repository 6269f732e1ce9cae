import { inArray } from "drizzle-orm";
import type { TextSource } from "../../cortex/erase/shortlist.ts";
import { sqlList } from "../../platform/db/database.ts";
import {
  type Conversation,
  readConversation,
  toTitle,
  UNTITLED,
  updateConversation,
} from "../conversations/conversations.ts";
import { dropShare, listShares } from "../conversations/shares.ts";
import { conversations, summaries } from "../conversations/tables.ts";
import type { Eraser, Match } from "../interfaces/eraser.ts";
import { openRuns } from "../runs/runs.ts";

const source: TextSource<typeof conversations> = {
  table: conversations,
  texts: (_db, { title, setup }) => [title, ...(setup?.chosen ?? [])],
};

/** A title is cut from the first words, so it can hold part of a phrase without holding all of it. */
export const titleEraser: Eraser = {
  sources: [source],
  find({ db }, { touches, conversations: deleted, affected, candidateRows }, found) {
    // Deleting one conversation leaves alone another that opens with the same words.
    const openings = new Set(deleted.size > 0 ? [] : found.map(({ text }) => toTitle(text)));
    const revision = (key: number, changes: Partial<Conversation>): Match => ({
      erase: () => updateConversation(db, key, changes),
    });
    const waiting = openRuns(db).map(({ conversation }) => conversation);
    return [...new Set([...affected, ...waiting, ...candidateRows(source).map(({ key }) => key)])]
      .map((key) => readConversation(db, key))
      .flatMap(({ key, title, setup }) => [
        ...(openings.has(title) || touches(title) ? [revision(key, { title: UNTITLED })] : []),
        ...(setup?.chosen?.some(touches) ? [revision(key, { setup: { ...setup, chosen: [] } })] : []),
      ]);
  },
};

/**
 * A summary can hold anything in other words, so all of them go with a phrase or a memory, and are written again from
 * what is left. A deleted conversation or a retracted message takes only its own.
 */
export const summaryEraser: Eraser = {
  *find({ db }, { touches, phrases, memories, conversations, affected }, found) {
    const stored = db.select().from(summaries);
    const isSweeping = phrases
      ? found.length > 0 || stored.all().some(({ text }) => touches(text))
      : memories.size > 0 && conversations.size === 0;
    const which = isSweeping ? undefined : inArray(summaries.conversation, sqlList(affected));
    yield { erase: () => db.delete(summaries).where(which).run() };
  },
};

export const shareEraser: Eraser = {
  find: ({ db }, { touches, memories }) =>
    listShares(db)
      .filter(({ kind, ref }) => (kind === "file" ? touches(ref) : memories.has(ref)))
      .map((each) => ({ erase: () => dropShare(db, each) })),
};
