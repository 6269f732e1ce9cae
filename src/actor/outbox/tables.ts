import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Choice } from "../../cortex/messages/messages.ts";
import type { Scope } from "../../cortex/scope.ts";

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
export const sentParts = sqliteTable(
  "shown",
  {
    /** The message's id, which for a reply is its run's, or a note's name. */
    slot: text().notNull(),
    part: integer().notNull(),
    /** The channel's id for it. Null while it may or may not be there. */
    handle: text(),
    /** How often it was deleted. This goes into its next id, or the channel would ignore that send as a duplicate. */
    retractions: integer().notNull().default(0),
    /** The place in the transcript of what it shows. Null for a draft. */
    message: integer(),
    /** The handles of the buttons under it. */
    buttons: text({ mode: "json" }).$type<string[]>(),
  },
  (table) => [primaryKey({ columns: [table.slot, table.part] }), index("shown_by_handle").on(table.handle)],
);
