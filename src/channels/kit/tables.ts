import { customType, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { AdmittedMessage } from "./events.ts";

export type ChannelTables = ReturnType<typeof createChannelTables>;

/** Call it in the channel's own `tables.ts`, where `npm run migrations` finds the tables. */
export function createChannelTables(channel: string, idType: "text" | "integer" = "text") {
  const id = customType<{ data: string | number }>({ dataType: () => idType });
  return {
    /** The groups in which this account's agents answer, or once did. */
    groups: sqliteTable(`${channel}_groups`, {
      key: integer().primaryKey(),
      /** Made from the group's first id, so that its history and memory outlast a change of id. */
      room: text().notNull().unique(),
      /** The id that it has now. */
      chat: id().notNull(),
      title: text().notNull(),
      /** The linked person who brought the bot in. Null once either has left. */
      host: id(),
    }),
    /** Messages whose files have yet to be fetched, and those that came after them. */
    pending: sqliteTable(`${channel}_pending`, {
      key: integer().primaryKey({ autoIncrement: true }),
      message: text("asking", { mode: "json" }).$type<AdmittedMessage>().notNull(),
      at: integer().notNull(),
    }),
  };
}
