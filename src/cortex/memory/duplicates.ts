import type { Database } from "../../platform/db/database.ts";
import { type Memory, memoryAt } from "../journal/projection.ts";
import { recall } from "../recall/recall.ts";
import type { MemoryView } from "../scope.ts";
import { INDEXES, keysWithWords } from "../search/keyword-index.ts";
import { renderMemory } from "./forms.ts";
import type { MemoryDraft } from "./memory-types.ts";
import { isCurrent } from "./validity.ts";

/** Words that do not change a statement's meaning. Negation, tense and word order still count. */
const FILLER = new Set("a an the user s i my their his her really very also".split(" "));

export function saysTheSame(a: string, b: string): boolean {
  return withoutFiller(a) === withoutFiller(b);
}

/** The memories with the same statement as this one, itself included, whether in use or not. */
export function findIdenticalMemories(db: Database, memory: Memory): Memory[] {
  const others = keysWithWords(db, INDEXES.memory, withoutFiller(memory.text))
    .flatMap((key) => memoryAt(db, key) ?? [])
    .filter(({ id, text }) => id !== memory.id && saysTheSame(text, memory.text));
  return [memory, ...others];
}

function withoutFiller(text: string): string {
  const words = text
    .normalize("NFKC")
    .toLowerCase()
    .match(/[\p{L}\p{N}\p{M}]+|[+−-](?=\d)|[#+$€£%]/gu);
  return (words ?? []).filter((word) => !FILLER.has(word)).join(" ");
}

/** A current memory in view with the same statement as the draft. */
export function findDuplicate(db: Database, view: MemoryView, draft: MemoryDraft): Memory | undefined {
  const text = renderMemory(draft, "full");
  const now = Date.now();
  return recall(db, view, { text, now, limit: 10, only: "memory" })
    .flatMap((hit) => (hit.kind === "memory" ? [hit.memory] : []))
    .find((memory) => saysTheSame(memory.text, text) && isCurrent(db, memory, now));
}
