import { sql } from "drizzle-orm";
import { index, integer, primaryKey, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";
import type { Manifest } from "./journal/proofs.ts";
import type { TreeSlot } from "./journal/sparse-tree.ts";
import type { MemoryData, MemoryHead, MemoryVersion } from "./memory/memory-types.ts";
import type { Scope } from "./scope.ts";

export const ENTRY_KINDS = [
  "write",
  "head",
  "link",
  "unlink",
  "erase",
  "attest",
  "checkpoint",
  "violation",
  "envelope",
] as const;

/** Append-only, and free of text: what an entry says lives in its payload. */
export const journal = sqliteTable(
  "journal",
  {
    seq: integer().primaryKey(),
    kind: text({ enum: ENTRY_KINDS }).notNull(),
    subject: text().notNull(),
    at: integer().notNull(),
    commitment: text().notNull(),
    peak: text().notNull(),
  },
  (table) => [index("journal_by_subject").on(table.subject)],
);

export const payloads = sqliteTable("payloads", {
  seq: integer().primaryKey(),
  salt: text().notNull(),
  body: text().notNull(),
});

// The next four tables are derived from the journal, and a rebuild makes them again.

/** Spelled out, since SQLite uses an index on an expression or a condition only for a query that repeats it. */
export const IMPORTANCE = sql<number>`head ->> 'importance'`;
export const IN_USE_AND_TRUSTED = sql`NOT head ->> 'tombstoned' AND version ->> 'untrusted' IS NOT 1`;

/** Each memory as it stands now. */
export const heads = sqliteTable(
  "heads",
  {
    /** The entry that wrote the current version. It is the memory's key in the search indexes. */
    key: integer().primaryKey(),
    /** The entry that last set `head`. */
    headSeq: integer("head_seq").notNull(),
    id: text().notNull().unique(),
    version: text({ mode: "json" }).$type<MemoryVersion>().notNull(),
    head: text({ mode: "json" }).$type<MemoryHead>().notNull(),
    type: text().$type<MemoryData["type"]>().notNull(),
    scope: text().$type<Scope>().notNull(),
    /** The full form, which is what gets indexed. */
    text: text().notNull(),
    /** The time that it is about, or else when it was written. */
    at: integer().notNull(),
    /** Why it belongs in the standing profile of every prompt, if it does. */
    tier: text({ enum: ["rule", "identity", "pinned", "outcome"] }),
    /** The message that its first version came from. */
    origin: integer(),
  },
  (table) => [
    index("heads_by_tier").on(table.tier, table.at).where(sql`tier IS NOT NULL`),
    index("heads_by_importance").on(table.scope, IMPORTANCE).where(IN_USE_AND_TRUSTED),
    index("heads_by_origin").on(table.origin).where(sql`origin IS NOT NULL`),
  ],
);

/** Finds a memory by the first keyword of each of its frames' references. */
export const frameWords = sqliteTable(
  "frame_words",
  { word: text().notNull(), memory: text().notNull() },
  (table) => [primaryKey({ columns: [table.word, table.memory] })],
);

export const EDGE_TYPES = [
  "derived_from",
  "supersedes",
  "references",
  "contradicts",
  "corroborates",
  "consents_to",
  "dispatched_to",
  "attested_by",
  "cited_in",
  "tombstones",
  "part_of",
  "instance_of",
  "caused_by",
  "observed_by",
] as const;

export const edges = sqliteTable(
  "edges",
  { from: text().notNull(), type: text({ enum: EDGE_TYPES }).notNull(), to: text().notNull() },
  (table) => [
    primaryKey({ columns: [table.from, table.type, table.to] }),
    index("edges_by_target").on(table.to, table.type),
  ],
);

/** The sparse Merkle trees, four levels to a row. */
export const merkleTree = sqliteTable("tree", {
  path: text().primaryKey(),
  slots: text({ mode: "json" }).$type<TreeSlot[]>().notNull(),
});

// The rest lies outside the root, and survives a rebuild.

export const memoryUsageTable = sqliteTable("usage", {
  memory: text().primaryKey(),
  accesses: integer().notNull(),
  citations: integer().notNull(),
  usedAt: integer("used_at").notNull(),
});

export const snapshots = sqliteTable("snapshots", {
  entries: integer().primaryKey(),
  manifest: text({ mode: "json" }).$type<Manifest>().notNull(),
  at: integer().notNull(),
});

/** Spelled out, since SQLite uses a partial index only for a query that repeats its condition. */
export const WRITTEN_HERE = sql`role = 'user' AND NOT imported`;

/** Messages that are not in the keyword index: Dormouse's own, and the histories that OpenAI clients send. */
export const UNINDEXED = "text != '' AND (role NOT IN ('user', 'assistant') OR id GLOB 'openai_*')";

/** A button under a message, which each channel draws in its own way. Pressing it is typing its command. */
export interface Button {
  label: string;
  command: string;
}

/** What was said. A forgotten message keeps its place and id, with no text, so that it cannot arrive again. */
export const messages = sqliteTable(
  "messages",
  {
    seq: integer().primaryKey(),
    conversation: integer().notNull(),
    id: text().notNull(),
    /** A `trigger` is the prompt of unattended work. A `command` and a `notice` are said to and by Dormouse, not the model. */
    role: text({ enum: ["user", "assistant", "trigger", "command", "notice"] }).notNull(),
    speaker: text(),
    text: text().notNull(),
    at: integer().notNull(),
    scope: text().$type<Scope>().notNull(),
    run: text(),
    /** The unattended job that posted it. */
    job: text(),
    /** For a reply, the memories that it drew on. */
    drewOn: text("drew_on", { mode: "json" }).$type<string[]>(),
    imported: integer({ mode: "boolean" }).notNull().default(false),
    /** How many steps the run took, for its reply. */
    steps: integer().notNull().default(0),
    attachments: text({ mode: "json" }).$type<string[]>(),
    choices: text({ mode: "json" }).$type<Button[]>(),
    /** It was written after reading text from outside. */
    untrusted: integer({ mode: "boolean" }).notNull().default(false),
  },
  (table) => [
    index("messages_by_conversation").on(table.conversation),
    index("messages_written_here").on(table.seq).where(WRITTEN_HERE),
    uniqueIndex("messages_imported").on(table.conversation, table.id).where(sql`imported`),
    // These let a deletion find related messages. A turn writes to them only if it cites a memory, posts or has
    // files.
    index("messages_unindexed").on(table.seq).where(sql.raw(UNINDEXED)),
    index("messages_citing").on(table.drewOn).where(sql`drew_on IS NOT NULL`),
    index("messages_posted").on(table.run).where(sql`job IS NOT NULL`),
    index("messages_with_files").on(table.attachments).where(sql`attachments IS NOT NULL`),
  ],
);
