import { and, asc, desc, eq, gt, gte, lt, ne, sql } from "drizzle-orm";
import { type Database, eqParam, paged, param, params, prepared } from "../../platform/db/database.ts";
import { MESSAGE_IN_VIEW, type MemoryView, viewValues } from "../scope.ts";
import { indexMessages, unindexMessage } from "../search/keyword-index.ts";
import { dropVectors } from "../search/vectors/vectors.ts";
import { type Button, messages, WRITTEN_HERE } from "../tables.ts";

export type { Button as Choice };

export type Message = typeof messages.$inferSelect;
export type NewMessage = Pick<Message, "conversation" | "id" | "role" | "text" | "at" | "scope" | "run"> & {
  speaker?: string | undefined;
  choices?: Button[] | null | undefined;
  job?: string | null;
  steps?: number;
  attachments?: string[] | undefined;
  untrusted?: boolean | undefined;
  drewOn?: string[] | null;
};

export const ROLES = messages.role.enumValues;

export const NOT_FORGOTTEN = ne(messages.text, "");
const IN_CONVERSATION = eqParam(messages.conversation, "conversation");

const insert = prepared((db) =>
  db
    .insert(messages)
    .values({
      ...params("conversation", "id", "role", "speaker", "text", "at", "scope", "run", "job", "steps"),
      ...params("attachments", "choices", "untrusted", "drewOn"),
    })
    .returning({ seq: messages.seq }),
);

const bySeq = prepared((db) => db.select().from(messages).where(eqParam(messages.seq, "seq")));

const latest = prepared((db) => {
  const { seq, id, role, speaker, at, run, job, steps, attachments, choices, untrusted, drewOn } = messages;
  // Blanked, not filtered out: looking further back for more in view could read the whole conversation.
  const text = sql<string>`CASE WHEN ${MESSAGE_IN_VIEW} THEN ${messages.text} ELSE '' END`;
  return db
    .select({ seq, id, role, speaker, text, at, run, job, steps, attachments, choices, untrusted, drewOn })
    .from(messages)
    .where(and(IN_CONVERSATION, gte(seq, param("from")), lt(seq, param("before"))))
    .orderBy(desc(seq))
    .limit(sql.placeholder("limit"));
});

const nextWritten = prepared((db) =>
  db
    .select()
    .from(messages)
    .where(and(gt(messages.seq, param("after")), WRITTEN_HERE, NOT_FORGOTTEN))
    .orderBy(asc(messages.seq))
    .limit(sql.placeholder("limit")),
);

const lastWritten = prepared((db) =>
  db
    .select()
    .from(messages)
    .where(
      and(
        sql`seq IN (SELECT seq FROM ${messages} WHERE seq > ${param("after")} AND ${WRITTEN_HERE} ORDER BY seq DESC LIMIT +${param("limit")})`,
        sql`NOT (${messages.conversation} = ${param("conversation")} AND seq >= ${param("from")})`,
      ),
    )
    .orderBy(asc(messages.seq)),
);

const adjacent = (side: "after" | "before") =>
  prepared((db) =>
    db
      .select()
      .from(messages)
      .where(and(IN_CONVERSATION, (side === "after" ? gt : lt)(messages.seq, param("seq"))))
      .orderBy((side === "after" ? asc : desc)(messages.seq))
      .limit(1),
  );
const ADJACENT = { after: adjacent("after"), before: adjacent("before") };

export type HistoryMessage = Omit<Message, "conversation" | "scope" | "imported">;

/** Recall finds it only after `makeRecallable`, so that a turn's messages can share one write to the index. */
export function appendMessage(db: Database, message: NewMessage): number {
  const { job = null, steps = 0, speaker = null, attachments, choices, untrusted = false } = message;
  const list = (items: unknown[] | null | undefined): string | null =>
    items?.length ? JSON.stringify(items) : null;
  return insert(db).get({
    ...message,
    job,
    steps,
    speaker,
    attachments: list(attachments),
    choices: list(choices),
    drewOn: list(message.drewOn),
    untrusted: Number(untrusted),
  }).seq;
}

/** Call it once for each message. Dormouse's notices and the prompts of unattended work are left out. */
export function makeRecallable(db: Database, seqs: readonly number[]): void {
  indexMessages(db, seqs.map((seq) => readMessage(db, seq)).filter(isRecallable));
}

export function isRecallable({ role, text }: Pick<Message, "role" | "text">): boolean {
  return text !== "" && (role === "user" || role === "assistant");
}

/** Positions have gaps, where the messages of background work were dropped. */
export function findMessage(db: Database, seq: number): Message | undefined {
  return bySeq(db).get({ seq });
}

export function readMessage(db: Database, seq: number): Message {
  const message = findMessage(db, seq);
  if (!message) throw new Error(`Message ${seq} is missing.`);
  return message;
}

interface Page {
  conversation: number;
  before: number;
  limit: number;
}

/** A page of the messages in view before a position, oldest first. `next` is set if there may be more. */
export function messagesBefore(
  db: Database,
  view: MemoryView,
  page: Page,
): { lines: HistoryMessage[]; next: number | undefined } {
  const rows = latest(db).all({ ...page, from: 0, ...viewValues(view) });
  return { next: rows[page.limit - 1]?.seq, lines: rows.filter(({ text }) => text !== "").reverse() };
}

/** A conversation's messages after or before a position, nearest first. Each is read only when it is asked for. */
export function* messagesFrom(
  db: Database,
  conversation: number,
  side: "after" | "before",
  position: number,
): Generator<Message> {
  const next = (seq: number): Message | undefined => ADJACENT[side](db).get({ conversation, seq });
  for (let message = next(position); message; message = next(message.seq)) yield message;
}

const LINES_AT_ONCE = 100;

/** The messages in view between two positions, oldest first. It reads from the end, until it has all or `isEnough`. */
export function recentLines(
  db: Database,
  view: MemoryView,
  { conversation, after, before }: { conversation: number; after: number; before: number },
  isEnough: (lines: readonly HistoryMessage[]) => boolean,
): { lines: HistoryMessage[]; complete: boolean } {
  let rows: HistoryMessage[] = [];
  let complete = false;
  do {
    const page = { conversation, from: after + 1, before: rows[0]?.seq ?? before, limit: LINES_AT_ONCE };
    const read = latest(db).all({ ...page, ...viewValues(view) });
    complete = read.length < LINES_AT_ONCE;
    rows = [...read.reverse(), ...rows];
  } while (!complete && !isEnough(rows));
  return { lines: rows.filter(({ text }) => text !== ""), complete };
}

/** The first messages after a position that people wrote here, as opposed to imported. */
export function userMessagesAfter(db: Database, after: number, limit: number): Message[] {
  return nextWritten(db).all({ after, limit });
}

/** The latest messages of all conversations, newest first. */
export function latestMessages(db: Database, limit: number): Message[] {
  return db.select().from(messages).orderBy(desc(messages.seq)).limit(limit).all();
}

/** The latest user messages after a position, oldest first. It leaves out imported ones and the range in `except`. */
export function latestUserMessages(
  db: Database,
  after: number,
  limit: number,
  except = { conversation: -1, from: 0 },
): Message[] {
  return lastWritten(db).all({ after, limit, ...except });
}

/** When a person last wrote here, or 0. */
export function lastWrittenAt(db: Database): number {
  const written = db.select({ at: messages.at }).from(messages).where(WRITTEN_HERE);
  return written.orderBy(desc(messages.seq)).limit(1).get()?.at ?? 0;
}

export function everyMessage(db: Database, after = 0): Generator<Message> {
  return paged<Message>((last, limit) =>
    db
      .select()
      .from(messages)
      .where(and(gt(messages.seq, last?.seq ?? after), NOT_FORGOTTEN))
      .orderBy(asc(messages.seq))
      .limit(limit)
      .all(),
  );
}

export function positionsIn(db: Database, conversation: number): number[] {
  return db
    .select({ seq: messages.seq })
    .from(messages)
    .where(eq(messages.conversation, conversation))
    .all()
    .map(({ seq }) => seq);
}

export function attachmentsIn(db: Database, conversation: number): string[] {
  return db
    .select({ attachments: messages.attachments })
    .from(messages)
    .where(eq(messages.conversation, conversation))
    .all()
    .flatMap(({ attachments }) => attachments ?? []);
}

/** Assigns a question to the turn that has answered it again. */
export function reassignMessage(db: Database, seq: number, run: string): void {
  db.update(messages).set({ run }).where(eq(messages.seq, seq)).run();
}

export function eraseMessage(db: Database, seq: number): void {
  overwrite(db, seq, { text: "", speaker: null, attachments: null, choices: null });
}

/** The very last message stays as a blank, since SQLite would give its position out again. */
export function dropMessages(db: Database, conversation: number): void {
  for (const seq of positionsIn(db, conversation)) eraseMessage(db, seq);
  const isNotLast = lt(messages.seq, sql`(SELECT max(seq) FROM ${messages})`);
  db.delete(messages)
    .where(and(eq(messages.conversation, conversation), isNotLast))
    .run();
}

/** Changes the words of a message that recall can find. */
export function rewordMessage(db: Database, seq: number, text: string): void {
  overwrite(db, seq, { text });
  makeRecallable(db, [seq]);
}

/** Takes the message out of the search indexes too. */
function overwrite(db: Database, seq: number, changes: Partial<Message>): void {
  unindexMessage(db, readMessage(db, seq));
  dropVectors(db, "message", seq);
  db.update(messages).set(changes).where(eq(messages.seq, seq)).run();
}

/** Every part of a message that can hold someone's words. */
export function collectMessageTexts(message: Pick<Message, "text"> & Partial<Message>): string[] {
  const { text, speaker, attachments, choices } = message;
  const buttons = (choices ?? []).flatMap(({ label, command }) => [label, command]);
  return [text, speaker ?? "", ...(attachments ?? []), ...buttons];
}
