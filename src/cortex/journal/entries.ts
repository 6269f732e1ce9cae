import { randomBytes } from "node:crypto";
import { and, asc, desc, eq, gt, inArray, lt, sql } from "drizzle-orm";
import { type Database, eqParam, paged, param, params, prepared } from "../../platform/db/database.ts";
import { journal, payloads } from "../tables.ts";
import { computeCommitment, hashSpan, type SpanHash, widthAt } from "./mountain-range.ts";
import type { PayloadOpening } from "./proofs.ts";

export type JournalEntry = typeof journal.$inferSelect;

/** An entry whose payload is null once erased. */
export interface JournalRecord {
  entry: JournalEntry;
  payload: PayloadOpening | null;
}

const RECORD = { entry: journal, payload: { salt: payloads.salt, body: payloads.body } };
const WITH_PAYLOAD = eq(payloads.seq, journal.seq);

const last = prepared((db) =>
  db.select({ seq: journal.seq }).from(journal).orderBy(desc(journal.seq)).limit(1),
);
const bySeq = prepared((db) =>
  db.select(RECORD).from(journal).leftJoin(payloads, WITH_PAYLOAD).where(eqParam(journal.seq, "seq")),
);
const peakBySeq = prepared((db) =>
  db.select({ peak: journal.peak }).from(journal).where(eqParam(journal.seq, "seq")),
);
const about = prepared((db) =>
  db
    .select(RECORD.payload)
    .from(journal)
    .innerJoin(payloads, WITH_PAYLOAD)
    .where(and(eqParam(journal.subject, "subject"), eqParam(journal.kind, "kind")))
    .orderBy(desc(journal.seq))
    .limit(sql.placeholder("last")),
);
const laterErasure = prepared((db) =>
  db
    .select({ seq: journal.seq })
    .from(journal)
    .where(and(eqParam(journal.subject, "subject"), gt(journal.seq, param("seq")), eq(journal.kind, "erase")))
    .limit(1),
);
const insertPayload = prepared((db) => db.insert(payloads).values(params("seq", "salt", "body")));
const insertEntry = prepared((db) =>
  db.insert(journal).values(params("seq", "kind", "subject", "at", "commitment", "peak")),
);

/**
 * Appends an entry. Its row holds the hash of the subtree that it completes, so the Merkle mountain range needs no
 * other rows.
 */
export function appendEntry(
  db: Database,
  kind: JournalEntry["kind"],
  subject: string,
  content: object,
): JournalEntry {
  const seq = journalLength(db) + 1;
  const payload = { salt: randomBytes(16).toString("hex"), body: JSON.stringify(content) };
  const leaf = { seq, kind, subject, at: Date.now(), commitment: computeCommitment(payload) };
  const entry = { ...leaf, peak: hashSpan(leaf, widthAt(seq), (earlier) => peakAt(db, earlier)) };
  insertPayload(db).run({ seq, ...payload });
  insertEntry(db).run(entry);
  return entry;
}

export function journalLength(db: Database): number {
  return last(db).get()?.seq ?? 0;
}

export function peakAt(db: Database, seq: number): string {
  return peakBySeq(db).get({ seq })?.peak ?? "missing";
}

export function createSpanReader(db: Database): SpanHash {
  return (seq, width) =>
    width === widthAt(seq)
      ? peakAt(db, seq)
      : hashSpan(readRecord(db, seq).entry, width, (earlier) => peakAt(db, earlier));
}

export function readRecord(db: Database, seq: number): JournalRecord {
  const record = bySeq(db).get({ seq });
  if (!record) throw new Error(`Journal entry ${seq} is missing.`);
  return record;
}

export function recordsAfter(db: Database, after: number): Generator<JournalRecord> {
  return paged<JournalRecord>((previous, limit) =>
    db
      .select(RECORD)
      .from(journal)
      .leftJoin(payloads, WITH_PAYLOAD)
      .where(gt(journal.seq, previous?.entry.seq ?? after))
      .orderBy(asc(journal.seq))
      .limit(limit)
      .all(),
  );
}

/** The payloads of one subject's entries of a kind that are not erased, oldest first: all, or the last few. */
export function payloadsAbout(
  db: Database,
  subject: string,
  kind: JournalEntry["kind"],
  last = -1,
): PayloadOpening[] {
  return about(db).all({ subject, kind, last }).reverse();
}

export function contentsAbout<Content>(
  db: Database,
  subject: string,
  kind: JournalEntry["kind"],
  last?: number,
): Content[] {
  return payloadsAbout(db, subject, kind, last).map(({ body }) => JSON.parse(body) as Content);
}

/** Deletes the payloads of all earlier entries about what an erase entry names. Their commitments stay. */
export function dropPayloadsBefore(db: Database, { subject, seq }: JournalEntry): void {
  const earlier = db
    .select({ seq: journal.seq })
    .from(journal)
    .where(and(eq(journal.subject, subject), lt(journal.seq, seq)));
  db.delete(payloads).where(inArray(payloads.seq, earlier)).run();
}

export function isEntryErased(db: Database, { subject, seq }: JournalEntry): boolean {
  return laterErasure(db).get({ subject, seq }) !== undefined;
}

/** The first payload past the journal's end, which shows that entries were cut off. */
export function strayPayload(db: Database): number | undefined {
  const isPastEnd = gt(payloads.seq, journalLength(db));
  return db.select().from(payloads).where(isPastEnd).limit(1).get()?.seq;
}
