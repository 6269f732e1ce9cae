// A client's system messages, tools and format are stored, since a turn must be able to resume without its request.

import { eq } from "drizzle-orm";
import type { Eraser } from "../../actor/index.ts";
import { stringsIn } from "../../agent/index.ts";
import type { TextSource } from "../../cortex/index.ts";
import { type Database, upsertRow } from "../../platform/index.ts";
import { noteForgotten } from "./forgotten.ts";
import type { ParsedRequest } from "./request.ts";
import { hasRules } from "./rules.ts";
import { clientInstructions } from "./tables.ts";

type Row = typeof clientInstructions.$inferSelect;

const source: TextSource<typeof clientInstructions> = {
  table: clientInstructions,
  texts: (_db, { text, rules }) => wordsIn(text, rules),
};

export function readInstructions(db: Database, conversation: number): Row {
  const row = db
    .select()
    .from(clientInstructions)
    .where(eq(clientInstructions.conversation, conversation))
    .get();
  return row ?? { conversation, text: "", rules: null };
}

export function saveInstructions(db: Database, key: number, asked: ParsedRequest, run: string): void {
  const rules = hasRules(asked.rules) ? { ...asked.rules, run } : null;
  save(db, { conversation: key, text: asked.instructions, rules });
}

function save(db: Database, row: Row): void {
  if (JSON.stringify(readInstructions(db, row.conversation)) === JSON.stringify(row)) return;
  upsertRow(db, clientInstructions, row);
}

/** All of it goes, since its client sends it again with each request. The lines that held the words are then left out. */
export const instructionEraser: Eraser = {
  sources: [source],
  *find({ db }, { touches, conversations, affected, candidateRows }) {
    const keys = new Set([...affected, ...candidateRows(source).map(({ conversation }) => conversation)]);
    for (const conversation of keys) {
      const { text, rules } = readInstructions(db, conversation);
      if (!conversations.has(conversation) && !wordsIn(text, rules).some(touches)) continue;
      const lines = text.split("\n");
      // A phrase can run over a line's end.
      const forgotten = touches(lines.filter((line) => !touches(line)).join("\n"))
        ? [text]
        : lines.filter(touches);
      yield {
        erase() {
          noteForgotten(db, forgotten);
          save(db, { conversation, text: "", rules: null });
        },
      };
    }
  },
};

/** A schema's keys are words too. */
function wordsIn(text: string, rules: Row["rules"]): string[] {
  return rules ? [text, JSON.stringify(rules), ...stringsIn(rules)] : [text];
}
