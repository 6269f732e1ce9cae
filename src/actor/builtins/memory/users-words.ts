// In a turn that has read outside text, the model's words are not trusted. The user's still are.

import type { MemoryDraft } from "../../../cortex/memory/memory-types.ts";
import { sentencesIn, significantWords } from "../../../cortex/memory/restatement.ts";
import type { ToolContext } from "../../interfaces/tool.ts";
import { readQuestions } from "../../runs/batching.ts";
import { ownWords } from "../../runs/own-words.ts";

const MAX_CHARACTERS = 500;

/**
 * The sentence of the user's message that a statement repeats, as a trusted draft. It is the whole sentence and a
 * plain fact, since a steered model could drop a "never" or file a request as a rule. Write-back files it properly.
 */
export function inUsersWords(
  { actor: { db }, run }: ToolContext,
  statement: string,
): MemoryDraft | undefined {
  const words = significantWords(statement);
  const sentences = readQuestions(db, run).flatMap((message) => {
    const said = ownWords(message, run);
    return [...sentencesIn(said), said].map((text) => ({ text: text.trim(), source: message.seq }));
  });
  const found = sentences.find(
    ({ text }) => text.length <= MAX_CHARACTERS && words.size > 0 && words.isSubsetOf(significantWords(text)),
  );
  return found && { data: { type: "fact", statement: found.text }, author: "agent", source: found.source };
}
