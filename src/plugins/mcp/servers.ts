import { eq } from "drizzle-orm";
import { type Actor, seal, unseal } from "../../actor/index.ts";
import { type Database, prepared, shortId, UserError } from "../../platform/index.ts";
import type { McpConnection } from "./client/connection.ts";
import { mcpServers } from "./tables.ts";

export type Server = typeof mcpServers.$inferSelect;

/** What a server starts from, and goes back to when its credentials change. */
export const UNTRIED = {
  state: "connecting",
  fault: null,
  detail: null,
  failures: 0,
  session: null,
} as const;

const all = prepared((db) => db.select().from(mcpServers).orderBy(mcpServers.name));

export function listServers(db: Database): Server[] {
  return all(db).all();
}

export function findServer(db: Database, id: string): Server | undefined {
  return db.select().from(mcpServers).where(eq(mcpServers.id, id)).get();
}

export function serverNamed(db: Database, name: string): Server {
  const server = listServers(db).find((each) => each.name === name);
  if (!server)
    throw new UserError("not_found", `There is no "${name}" under mcp_servers in the configuration.`);
  return server;
}

/** The row as it is now, for work that has waited since it last looked. */
export function reread(db: Database, { id, name }: Server): Server {
  const server = findServer(db, id);
  if (!server) throw new UserError("conflict", `The server "${name}" has been removed or given a new URL.`);
  return server;
}

export function addServer(db: Database, name: string, connection: McpConnection, origin?: string): string {
  const id = shortId("s");
  db.insert(mcpServers)
    .values({ id, name, connection, origin, ...UNTRIED })
    .run();
  return id;
}

export function updateServer(db: Database, { id }: Server, changes: Partial<Server>): void {
  db.update(mcpServers).set(changes).where(eq(mcpServers.id, id)).run();
}

interface SealedField<Value> {
  read(actor: Actor, server: Server): Value | undefined;
  write(actor: Actor, server: Server, value: Value | undefined): void;
}

/** A column that holds encrypted JSON. Both calls go to the row as it is now. */
export function sealedField<Value>(
  column: "session" | "challenge" | "tokens" | "signIn",
): SealedField<Value> {
  const purpose = ({ id }: Server): string => `mcp ${column} ${id}`;
  return {
    read(actor, server) {
      const sealed = reread(actor.db, server)[column];
      try {
        return sealed ? (JSON.parse(unseal(actor, purpose(server), sealed)) as Value) : undefined;
      } catch {
        // The operator's key has changed. All of these can be had again by connecting or signing in.
        return undefined;
      }
    },
    write(actor, server, value) {
      const sealed = value === undefined ? null : seal(actor, purpose(server), JSON.stringify(value));
      updateServer(actor.db, server, { [column]: sealed });
    },
  };
}
