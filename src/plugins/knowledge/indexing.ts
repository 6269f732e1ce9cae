// The index is brought into line with the files and the configuration by comparing them, so any slice can be the last.
import { eq, gt } from "drizzle-orm";
import { type Actor, type Eraser, readFileText, type StoredFile } from "../../actor/index.ts";
import { addIndexEntry, type IndexEntry, removeIndexEntry, scrubIndex } from "../../cortex/index.ts";
import { type Database, type Job, paged } from "../../platform/index.ts";
import { getBases, INDEXING, listBaseFiles, scheduleIndexing } from "./bases.ts";
import { splitPassages } from "./passages.ts";
import { documents, passages } from "./tables.ts";

export const KNOWLEDGE_INDEX = "knowledge_index";

type Document = typeof documents.$inferSelect;
type StoredPassage = typeof passages.$inferSelect;

/** A file that belongs in a base. */
interface BaseFile {
  base: string;
  file: StoredFile;
  document: Document | undefined;
}

/** Passages added or removed before other work gets its turn. */
const SLICE = 400;

export function survey(actor: Actor): { members: BaseFile[]; stale: Document[] } {
  const { db } = actor;
  const all = db.select().from(documents).all();
  const unclaimed = new Map(all.map((document) => [`${document.base} ${document.file}`, document]));
  const members = getBases(actor).flatMap((base) =>
    listBaseFiles(db, base).map((file) => {
      const document = unclaimed.get(`${base.name} ${file.key}`);
      unclaimed.delete(`${base.name} ${file.key}`);
      return { base: base.name, file, document };
    }),
  );
  return { members, stale: [...unclaimed.values()] };
}

export function needsIndexing({ file, document }: BaseFile): boolean {
  return !file.fault && !document?.done;
}

/** Does one slice, and says whether there may be more. Small files go first. */
export function indexSome(actor: Actor): boolean {
  const { db } = actor;
  const { members, stale } = survey(actor);
  const pending = members.filter(needsIndexing).sort((a, b) => a.file.size - b.file.size);
  const work = [
    ...stale.map((document) => (room: number) => unindex(db, document, room)),
    ...pending.map((member) => (room: number) => index(db, member, room)),
  ];
  return db.transaction(() => {
    let room = SLICE;
    for (const step of work) {
      room -= Math.max(1, step(room));
      if (room <= 0) return true;
    }
    return false;
  });
}

export const indexingJob: Job<Actor> = {
  name: INDEXING.job,
  run(actor) {
    if (indexSome(actor)) actor.agenda.schedule(INDEXING, Date.now() + 1);
  },
};

/** A file that forgetting rewrites is indexed afresh. The index is scrubbed anyway, for the words of deleted files. */
export const indexEraser: Eraser = {
  stage: "indexes",
  *find(actor, { phrases }) {
    const erase = (): void => {
      const { members, stale } = survey(actor);
      for (const document of stale) unindex(actor.db, document, Number.MAX_SAFE_INTEGER);
      if (phrases || stale.length > 0) scrubIndex(actor.db, KNOWLEDGE_INDEX);
      if (members.some(needsIndexing)) scheduleIndexing(actor);
    };
    yield { erase };
  },
};

export const knowledgeIndex = { index: KNOWLEDGE_INDEX, entriesAfter: passageEntries };

/** Those of the passages after a key, but for the ones whose file has left its base. */
function passageEntries(actor: Actor, after: number): Iterable<IndexEntry> {
  const members = new Map(survey(actor).members.map((member) => [member.document?.key, member]));
  return paged<StoredPassage>((last, limit) =>
    actor.db
      .select()
      .from(passages)
      .where(gt(passages.key, last?.key ?? after))
      .orderBy(passages.key)
      .limit(limit)
      .all(),
  ).flatMap((passage) => {
    const member = members.get(passage.document);
    return member ? [passageEntry(member, passage)] : [];
  });
}

function passageEntry(
  { base, file }: Omit<BaseFile, "document">,
  { key, text, heading }: Omit<StoredPassage, "document">,
): IndexEntry {
  return {
    key,
    text,
    labels: [file.path.replace(/\.\w+$/, ""), heading],
    voice: "statement",
    at: 0,
    scope: base,
  };
}

function index(db: Database, { base, file, document }: BaseFile, room: number): number {
  const { key, passages: before } =
    document ??
    db.insert(documents).values({ base, file: file.key, passages: 0, done: false }).returning().get();
  const next = splitPassages(readFileText(db, file), file.type).drop(before).take(room).toArray();
  for (const passage of next) {
    const stored = db
      .insert(passages)
      .values({ ...passage, document: key })
      .returning({ key: passages.key })
      .get();
    addIndexEntry(db, KNOWLEDGE_INDEX, passageEntry({ base, file }, { ...passage, key: stored.key }));
  }
  db.update(documents)
    .set({ passages: before + next.length, done: next.length < room })
    .where(eq(documents.key, key))
    .run();
  return next.length;
}

/** A document that is partly removed loses its file, so that a change of configuration cannot claim it back. */
function unindex(db: Database, { key }: Document, room: number): number {
  const some = db
    .select({ key: passages.key })
    .from(passages)
    .where(eq(passages.document, key))
    .limit(room)
    .all();
  for (const passage of some) {
    removeIndexEntry(db, KNOWLEDGE_INDEX, passage.key);
    db.delete(passages).where(eq(passages.key, passage.key)).run();
  }
  if (some.length < room) db.delete(documents).where(eq(documents.key, key)).run();
  else db.update(documents).set({ file: -key }).where(eq(documents.key, key)).run();
  return some.length;
}
