// Writes what write-back found, and what it changes of older memories.
import {
  canChange,
  clausesIn,
  coversKeywords,
  createMemory,
  type Edge,
  findDuplicate,
  findMessage,
  findStoredMemory,
  getGist,
  isCurrent,
  linkMemories,
  type Memory,
  type MemoryDraft,
  type MemoryView,
  reviseMemory,
  saysTheSame,
  significantWords,
  supersede,
} from "../../cortex/index.ts";
import type { Database } from "../../platform/index.ts";
import type { MemoryChange, NewMemory } from "./reconcile.ts";

/** If the model does not say what else an old memory holds, it is replaced only where few of its words would go. */
const MAX_WORDS_LOST = 4;

/** `doubtful` are the memories that the agent wrote in these turns after reading outside text. */
export function storeNewMemories(
  db: Database,
  view: MemoryView,
  arrivals: readonly NewMemory[],
  changes: readonly MemoryChange[],
  doubtful: readonly Memory[],
): void {
  const ids = new Map<string, string>();
  const twins = new Map<string, NewMemory>();
  const current = (name: string): Memory | undefined => {
    const memory = findStoredMemory(db, ids.get(name) ?? name);
    return memory && isCurrent(db, memory, Date.now()) && canChange(view, memory.scope) ? memory : undefined;
  };
  for (const arrival of arrivals) {
    const { id, draft, importance, stored } = arrival;
    const own = changes.flatMap((change) => {
      const old = change.new === id && current(change.old);
      return old ? [{ ...change, old }] : [];
    });
    // What an older message said cannot replace what has been said since.
    if (!stored && own.some(({ verdict, old }) => verdict === "supersedes" && isLater(db, old, draft.source)))
      continue;
    const twin = stored
      ? undefined
      : (findDuplicate(db, view, draft) ?? own.find(({ verdict }) => verdict === "duplicate")?.old);
    const improves = twin !== undefined && improvesOn(db, draft, twin);
    if (twin && !improves) twins.set(twin.id, arrival);
    ids.set(id, stored ? id : twin && !improves ? twin.id : createMemory(db, view, draft, { importance }));

    const memory = current(id);
    if (!memory || draft.untrusted) continue;
    for (const { old, ...change } of own) {
      const now = current(old.id);
      if (now && now.id !== memory.id && now.id !== twin?.id && !isLater(db, now, draft.source))
        apply(db, view, memory, now, change);
    }
    const vouched = doubtful.filter((other) => coversKeywords(getGist(draft), getGist(other.version)));
    for (const other of [...(twin && improves ? [twin] : []), ...vouched])
      if (current(other.id)) supersede(db, view, memory.id, other.id);
  }
  // Last, since a new version would make its memory look later than the messages that change it.
  for (const [id, arrival] of twins) addTerms(db, view, current(id), arrival);
}

/** A duplicate still replaces what is not trusted, a rule that is filed as a fact, or a bare quotation of the user. */
function improvesOn(db: Database, draft: NewMemory["draft"], { version, type }: Memory): boolean {
  const said = version.author === "agent" ? findMessage(db, version.source ?? 0)?.text : undefined;
  const isQuotation = said?.includes(getGist(version)) && !saysTheSame(getGist(version), getGist(draft));
  const isRule = draft.data.type === "constraint" && type !== "constraint";
  return !draft.untrusted && Boolean(version.untrusted || isRule || (isQuotation && type === "fact"));
}

function isLater(db: Database, { version: { source, at } }: Memory, message: number): boolean {
  return source ? source > message : at > (findMessage(db, message)?.at ?? 0);
}

/** What the agent stores has no search terms of its own. */
function addTerms(db: Database, view: MemoryView, memory: Memory | undefined, { draft }: NewMemory): void {
  if (!memory || memory.version.terms || !draft.terms?.length || draft.untrusted) return;
  reviseMemory(db, view, memory.id, { ...memory.version, terms: draft.terms });
}

/** The cheap model cannot lift a hard rule, or put an identity or a goal out of use with a memory of another type. */
function apply(
  db: Database,
  view: MemoryView,
  memory: Memory,
  old: Memory,
  { verdict, rest }: Pick<MemoryChange, "verdict" | "rest">,
): void {
  const link = (type: Edge["type"]): void => linkMemories(db, view, { from: memory.id, type, to: old.id });
  const guarded = old.tier === "rule" || (old.tier !== null && !old.head.pinned && old.type !== memory.type);
  const kept = rest?.filter((statement) => coversKeywords(`${old.text} ${memory.text}`, statement));
  const remaining = significantWords([memory.text, ...(kept ?? [])].join(" "));
  const lost = significantWords(getGist(old.version)).difference(remaining);
  const clauses = clausesIn(getGist(old.version)).map(significantWords);
  const dropsClause =
    clauses.length > 1 && clauses.some((words) => words.size > 1 && words.isDisjointFrom(remaining));
  const mayLose = dropsClause || (lost.size > MAX_WORDS_LOST && (!rest || kept?.length !== rest.length));
  if (verdict === "relates") link("references");
  else if (verdict === "duplicate" && (guarded || lost.size > MAX_WORDS_LOST)) link("corroborates");
  else if (verdict === "contradicts" || guarded || mayLose) link("contradicts");
  else if (verdict === "supersedes" && kept?.length) rewrite(db, view, memory, old, kept);
  else supersede(db, view, memory.id, old.id);
}

/** The old memory goes on with the first fact that still holds, and each further one becomes a memory of its own. */
function rewrite(
  db: Database,
  view: MemoryView,
  memory: Memory,
  old: Memory,
  [first = "", ...others]: string[],
): void {
  const { validFrom, validUntil } = old.version;
  const fact = (statement: string, source: number | undefined): MemoryDraft => ({
    data: { type: "fact", statement },
    author: "write-back",
    source,
    validFrom,
    validUntil,
  });
  const { scope, importance, tags, pinned } = old.head;
  reviseMemory(db, view, old.id, fact(first, memory.version.source));
  for (const statement of others)
    createMemory(db, view, fact(statement, old.version.source), { scope, importance, tags, pinned });
  linkMemories(db, view, { from: memory.id, type: "references", to: old.id });
}
