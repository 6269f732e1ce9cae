import { sql } from "drizzle-orm";
import { index, integer, primaryKey, real, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";
import type { Effect } from "../agent/tool.ts";
import type { Step, ToolCall } from "../agent/transcript.ts";
import type { Choice } from "../cortex/messages.ts";
import type { Scope, View } from "../cortex/scope.ts";
import type { Cause, Payer } from "./meter.ts";

export const profile = sqliteTable("profile", {
  id: integer().primaryKey(),
  name: text().notNull().default(""),
  timezone: text(),
  /** The user chose the zone, so their device's does not replace it. */
  fixedZone: integer("fixed_zone", { mode: "boolean" }).notNull().default(false),
  /** They have been through the web app's first run, or skipped it. */
  introduced: integer({ mode: "boolean" }).notNull().default(false),
});

/** How a conversation's turns differ from the default. */
export interface Setup {
  agent?: string | undefined;
  model?: string | undefined;
  /** For one turn: who asked, if not the owner. */
  guest?: string | undefined;
  /** For one turn: it was asked in a voice message. */
  spoken?: boolean | undefined;
  /** For one turn: its voice message could not be transcribed, and this finds the audio again. */
  untranscribed?: Recording | undefined;
  /** For one turn: the earlier tries at its question, whose place it takes once it has an answer. */
  replaces?: string[];
  /** For such a turn: the tools, or single calls, that those tries have run. */
  done?: string[];
  /** For a turn that answers an edit: the id of the message that its answer takes the place of on the channel. */
  slot?: string;
  /** For a turn that answers an edit: the turns that acted on an earlier wording. */
  revises?: string[];
  /** For one turn: the id of the edit that was put as a message of its own, since this turn had acted. */
  editedAs?: string | undefined;
  /** For one turn: the later runs that were given its message or its notes, and so are erased with it. */
  passedTo?: string[];
  /** The model is shown only the messages after this one. */
  since?: number;
  /** The rest is for conversations that an agent starts. */
  cause?: Cause;
  view?: View;
  private?: boolean;
  /** Where the user sees what comes of it, such as a reminder that it sets. */
  home?: { conversation: number; scope: Scope } | undefined;
  /** The run whose message asked for this work. */
  origin?: string | undefined;
  /** Its window holds its task and nothing else of the user's: no profile, memory, files or history. */
  isolated?: boolean;
  /** Addresses in its brief that the user chose. */
  chosen?: string[];
  tools?: string[] | undefined;
  /** Only tools that declare one of these. */
  effects?: Effect[] | undefined;
  /** Its turns make the call that they were begun with, and ask no model. */
  callsOnly?: boolean;
  /** The last day on which the user was told that it waits for tokens. */
  postponedOn?: string;
  /** The unattended job that it is one run of. */
  job?: string;
  /** The job's text has changed since this run was queued, so it neither uses nor gets the job's grants. */
  outdated?: boolean;
  /** The run that is waiting for this one, which stops when that one ends. */
  parent?: string;
  depth?: number;
  /** For an agent that another has delegated to: the turn in which its calls are held for approval. */
  asker?: Asker;
  /** For such an agent: the first of the approvals whose calls it begins with. */
  approval?: string;
  /** For a team's member: the team's turn, whose conversation it is shown up to the message `before`. */
  sees?: { run: string; before: number };
}

export interface Asker {
  run: string;
  agent: string;
  conversation: number;
  question: number;
  job: string;
}

export const conversations = sqliteTable(
  "conversations",
  {
    key: integer().primaryKey(),
    channel: text().notNull(),
    /** Unique within the channel, which can tell from it where to send. */
    name: text().notNull(),
    /** Conversations in one room have one audience, and share that room's memory. */
    room: text().notNull(),
    title: text().notNull(),
    activeAt: integer("active_at").notNull(),
    setup: text({ mode: "json" }).$type<Setup>(),
  },
  // A list sorts them. An index by activity would cost each turn a written row, the price of a thousand read.
  (table) => [uniqueIndex("conversations_by_name").on(table.channel, table.name)],
);

export const ENDINGS = ["completed", "incomplete", "waiting", "stopped", "failed"] as const;
export type Ending = (typeof ENDINGS)[number];

export interface Question {
  id: string;
  role: "user" | "trigger" | "command";
  speaker?: string | undefined;
  text: string;
  at: number;
  /** Paths in the workspace. */
  attachments?: string[] | undefined;
  untrusted?: boolean | undefined;
  /** Its channel has only just learnt who can read it, so a turn that starts at once need not wait to ask. */
  vouched?: boolean | undefined;
  /** Of a voice message, until it has been transcribed. `text` is then its caption. */
  recording?: Recording | undefined;
}

export interface Recording {
  /** JSON that tells its channel's `download` where the audio is. */
  source: unknown;
  /** As its sender states them, so that one over the limits need not be downloaded. */
  seconds?: number | undefined;
  bytes?: number | undefined;
}

/** One row for each accepted message. Those that have not started are the inbox. */
export const runs = sqliteTable(
  "runs",
  {
    id: text().primaryKey(),
    conversation: integer().notNull(),
    /** The message, until its turn starts and it moves into the transcript. */
    waiting: text({ mode: "json" }).$type<Question>(),
    question: integer(),
    /** How many messages the turn answers. They follow `question` in the transcript. */
    gathered: integer().notNull().default(1),
    /** The run that answered this one's message along with its own. */
    joined: text(),
    /** How this turn differs from the others of its conversation. */
    setup: text({ mode: "json" }).$type<Setup>(),
    /** Who could read the message when it came. A shared one becomes private if the room has by its turn. */
    scope: text().$type<Scope>().notNull(),
    /** The version of the configuration that it started with, and keeps to its end. */
    config: integer(),
    /** How often the turn was started: more than once only after a crash. */
    attempt: integer().notNull().default(0),
    ending: text({ enum: ENDINGS }),
    reply: integer(),
    /** How many of the reply's characters the model wrote. The rest explains the ending. */
    streamed: integer().notNull().default(0),
  },
  (table) => [index("runs_open").on(table.conversation).where(sql`ending IS NULL`)],
);

/** The steps that may show a message or a memory, since whatever shows one also names it. */
export const QUOTING = "(instr(step, '(said_') OR step GLOB '*m_[0-9a-f][0-9a-f][0-9a-f][0-9a-f]*')";

export const steps = sqliteTable(
  "steps",
  {
    run: text().notNull(),
    position: integer().notNull(),
    step: text({ mode: "json" }).$type<Step>().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.run, table.position] }),
    index("steps_quoting").on(table.run).where(sql.raw(QUOTING)),
  ],
);

/** Messages that their channel has not taken yet. */
export const outbox = sqliteTable("outbox", {
  id: text().primaryKey(),
  conversation: integer().notNull(),
  scope: text().$type<Scope>().notNull(),
  text: text().notNull(),
  choices: text({ mode: "json" }).$type<Choice[]>(),
  /** Paths in the workspace. */
  attachments: text({ mode: "json" }).$type<string[]>(),
  /** Its place in the transcript. */
  message: integer().notNull(),
  /** The id of the message that it answers. */
  question: text(),
  /** For a note, the name under which it replaces an earlier one. */
  note: text(),
});

/** Where the parts of a message stand on its channel, so that they can be finished, replaced and reacted to. */
export const shown = sqliteTable(
  "shown",
  {
    /** The message's id, which for a reply is its run's, or a note's name. */
    slot: text().notNull(),
    part: integer().notNull(),
    /** The channel's id for it. Null while it may or may not be there. */
    handle: text(),
    /** How often it was taken back. A channel would take its first id for a repeat. */
    retractions: integer().notNull().default(0),
    /** The place in the transcript of what it shows. Null for a draft. */
    message: integer(),
    /** The handles of the buttons under it. */
    buttons: text({ mode: "json" }).$type<string[]>(),
  },
  (table) => [primaryKey({ columns: [table.slot, table.part] }), index("shown_by_handle").on(table.handle)],
);

/** What a conversation's older messages came to. A shared turn never sees a private turn's summary. */
export const summaries = sqliteTable(
  "summaries",
  {
    conversation: integer().notNull(),
    scope: text().$type<Scope>().notNull(),
    through: integer().notNull(),
    text: text().notNull(),
    untrusted: integer({ mode: "boolean" }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.conversation, table.scope] })],
);

/** The latest versions of the user's configuration. The last is in force. */
export const config = sqliteTable("config", {
  version: integer().primaryKey(),
  document: text({ mode: "json" }).$type<Record<string, unknown>>().notNull(),
  at: integer().notNull(),
  author: text({ enum: ["api", "command", "agent", "forgetting"] }).notNull(),
  /** The sections that differ from the version before. */
  changed: text({ mode: "json" }).$type<string[]>().notNull(),
  /** Where the user last reached Dormouse over HTTP. */
  origin: text(),
});

export const secrets = sqliteTable("secrets", {
  name: text().primaryKey(),
  destination: text().notNull(),
  sealed: text().notNull(),
  at: integer().notNull(),
});

const covered = () => ({
  tool: text().notNull(),
  destination: text().notNull(),
  version: text().notNull(),
  /** The unattended work that it is for, or empty for what a person starts. */
  job: text().notNull(),
});

export const grants = sqliteTable("grants", { id: text().primaryKey(), ...covered() });

export const approvals = sqliteTable("approvals", {
  id: text().primaryKey(),
  run: text().notNull(),
  conversation: integer().notNull(),
  /** Whose turn `run` is, and so who goes on from the answer. */
  agent: text().notNull(),
  /** Whose call it is, if that turn had handed the work on. */
  delegate: text(),
  call: text({ mode: "json" }).$type<ToolCall>().notNull(),
  hash: text().notNull(),
  reason: text().notNull(),
  ...covered(),
  state: text({ enum: ["pending", "approved", "denied"] }).notNull(),
  /** Whether "always" is an answer. */
  grantable: integer({ mode: "boolean" }).notNull().default(true),
  resumedIn: text("resumed_in"),
  untrusted: integer({ mode: "boolean" }).notNull(),
  expiresAt: integer("expires_at").notNull(),
});

/** A memory or a file of the owner's that the turns in one room may read. */
export const shares = sqliteTable(
  "shares",
  {
    scope: text().$type<Scope>().notNull(),
    kind: text({ enum: ["memory", "file"] }).notNull(),
    /** A memory's id, or a file's path. */
    ref: text().notNull(),
    /** Of a memory, when it was shared. */
    version: integer(),
  },
  (table) => [primaryKey({ columns: [table.scope, table.kind, table.ref] })],
);

/** Tokens and their cost by UTC day. Calls in flight are in it at the most that they can cost. */
export const spending = sqliteTable(
  "spending",
  {
    day: text().notNull(),
    model: text().notNull(),
    cause: text().$type<Cause>().notNull(),
    payer: text().$type<Payer>().notNull(),
    input: integer().notNull(),
    cached: integer().notNull(),
    cacheWritten: integer("cache_written").notNull(),
    output: integer().notNull(),
    /** What counts against allowances. */
    tokens: integer().notNull(),
    calls: integer().notNull(),
    /** How many of the calls have no figures from their provider. */
    estimated: integer().notNull(),
    /** In US dollars. */
    cost: real().notNull(),
    /** How many of the calls have no known price. */
    unpriced: integer().notNull(),
  },
  (table) => [primaryKey({ columns: [table.day, table.model, table.cause, table.payer] })],
);
