import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { AnswerRules } from "./rules.ts";

/** What a client sent with its latest request. */
export const clientInstructions = sqliteTable("client_instructions", {
  conversation: integer().primaryKey(),
  /** Its system messages. */
  text: text().notNull(),
  /** Its tools and its format, with the run that they are for. */
  rules: text({ mode: "json" }).$type<AnswerRules & { run: string }>(),
});

/** Short hashes of the messages and lines that were erased from clients' conversations. */
export const forgottenTexts = sqliteTable("client_forgotten", { hash: integer().primaryKey() });
