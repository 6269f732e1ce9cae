import { and, eq, type SQL } from "drizzle-orm";
import type { Eraser } from "../../../actor/index.ts";
import { collectEntryTexts } from "../../../agent/index.ts";
import { type Database, upsertRow } from "../../../platform/index.ts";
import { listServers, reread, type Server, updateServer } from "../servers.ts";
import { mcpServers, mcpTools } from "../tables.ts";
import { hashDefinition } from "./definition.ts";

export type KnownTool = typeof mcpTools.$inferSelect;
export type Listed = Pick<KnownTool, "name" | "definition" | "version">;

/** So that a turn reads no row for each tool. */
const cached = new WeakMap<Database, Map<string, KnownTool[]>>();

export function listServerTools(db: Database, { id }: Server): KnownTool[] {
  return cached
    .getOrInsert(db, new Map())
    .getOrInsertComputed(id, () =>
      db.select().from(mcpTools).where(eq(mcpTools.server, id)).orderBy(mcpTools.name).all(),
    );
}

export function findTool(db: Database, server: Server, name: string): KnownTool | undefined {
  return listServerTools(db, server).find((tool) => tool.name === name);
}

/**
 * A server's first list of tools is pinned at once, since the user has just chosen the server. Later changes need
 * approval.
 */
export function saveTools(db: Database, server: Server, listed: readonly Listed[]): void {
  const first = reread(db, server).listedAt === null;
  const known = new Map(listServerTools(db, server).map((tool) => [tool.name, tool]));
  for (const { name, definition, version } of listed) {
    const before = known.get(name);
    known.delete(name);
    if (before?.version === version) continue;
    const accepted = before?.pinned ? before.definition : (before?.previous ?? null);
    const pinned = first || (accepted !== null && hashDefinition(server.id, accepted) === version);
    const row = { server: server.id, name, definition, version, pinned, previous: pinned ? null : accepted };
    upsertRow(db, mcpTools, row);
    cached.get(db)?.delete(server.id);
  }
  for (const gone of known.values()) dropTool(db, gone);
}

/** Pins that very version, and nothing if the tool has changed again. */
export function pinMcpTool(db: Database, tool: KnownTool): void {
  db.update(mcpTools)
    .set({ pinned: true, previous: null })
    .where(and(whereTool(tool), eq(mcpTools.version, tool.version)))
    .run();
  cached.get(db)?.delete(tool.server);
}

export function dropServer(db: Database, { id }: Server): void {
  db.delete(mcpTools).where(eq(mcpTools.server, id)).run();
  db.delete(mcpServers).where(eq(mcpServers.id, id)).run();
  cached.get(db)?.delete(id);
}

/** A server may have put the user's words into a description or an error. */
export const mcpEraser: Eraser = {
  *find({ db }, { touches }) {
    const holds = (...values: unknown[]): boolean => {
      const call = { id: "", name: "", arguments: JSON.stringify({ values }) };
      return collectEntryTexts({ role: "assistant", text: "", calls: [call] }).some(touches);
    };
    for (const server of listServers(db)) {
      if (holds(server.detail, server.skipped))
        yield { erase: () => updateServer(db, server, { detail: null, skipped: [] }) };
      for (const tool of listServerTools(db, server)) {
        if (holds(tool.definition, tool.previous))
          yield {
            item: { kind: "mcp_tool", id: tool.name, text: tool.name },
            erase: () => dropTool(db, tool),
          };
      }
    }
  },
};

function dropTool(db: Database, tool: KnownTool): void {
  db.delete(mcpTools).where(whereTool(tool)).run();
  cached.get(db)?.delete(tool.server);
}

function whereTool({ server, name }: KnownTool): SQL | undefined {
  return and(eq(mcpTools.server, server), eq(mcpTools.name, name));
}
