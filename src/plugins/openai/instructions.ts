// A client's system messages, tools and format are stored, since a turn must be able to resume without its request.
import { eq, gt } from "drizzle-orm";
import type { Forgetter } from "../../actor/forget.ts";
import { stringsIn } from "../../agent/transcript.ts";
import { type Database, paged } from "../../cortex/database.ts";
import type { Asked } from "./request.ts";
import { hasRules } from "./rules.ts";
import { clientInstructions } from "./tables.ts";

type Row = typeof clientInstructions.$inferSelect;

/** A row can be large. */
const PAGE_ROWS = 20;

export function readInstructions(db: Database, conversation: number): Row {
  const row = db
    .select()
    .from(clientInstructions)
    .where(eq(clientInstructions.conversation, conversation))
    .get();
  return row ?? { conversation, text: "", rules: null };
}

export function saveInstructions(db: Database, conversation: number, asked: Asked, run: string): void {
  save(db, {
    conversation,
    text: asked.instructions,
    rules: hasRules(asked.rules) ? { ...asked.rules, run } : null,
  });
}

function save(db: Database, row: Row): void {
  if (JSON.stringify(readInstructions(db, row.conversation)) === JSON.stringify(row)) return;
  db.insert(clientInstructions)
    .values(row)
    .onConflictDoUpdate({
      target: clientInstructions.conversation,
      set: { text: row.text, rules: row.rules },
    })
    .run();
}

/** All of it goes, since its client sends it again with each request. */
export const instructionForgetter: Forgetter = {
  tables: [clientInstructions],
  find: ({ db }, { touches, conversations }) =>
    paged<Row>((last, limit) =>
      db
        .select()
        .from(clientInstructions)
        .where(gt(clientInstructions.conversation, last?.conversation ?? 0))
        .orderBy(clientInstructions.conversation)
        .limit(Math.min(limit, PAGE_ROWS))
        .all(),
    )
      .filter(
        ({ conversation, text, rules }) =>
          conversations.has(conversation) || wordsIn(text, rules).some(touches),
      )
      .map(({ conversation }) => ({ erase: () => save(db, { conversation, text: "", rules: null }) })),
};

/** A schema's keys are words too. */
function wordsIn(text: string, rules: Row["rules"]): string[] {
  return rules ? [text, JSON.stringify(rules), ...stringsIn(rules)] : [text];
}
