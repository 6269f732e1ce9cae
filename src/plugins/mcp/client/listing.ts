import { Buffer } from "node:buffer";
import type { RequestOptions } from "@modelcontextprotocol/sdk/shared/protocol.js";
import { ToolSchema } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { type Actor, redactKnownSecrets } from "../../../actor/index.ts";
import { listServers, type Server, updateServer } from "../servers.ts";
import { type Listed, saveTools } from "../tools/catalogue.ts";
import { type Definition, hashDefinition, nameFor, toDefinition } from "../tools/definition.ts";
import { noteOutage, Outage } from "./health.ts";
import { fetchPages, MAX_PAGES } from "./paging.ts";
import { type Session, toOutage, withSession } from "./session.ts";

const LISTING_SECONDS = 20;
const MAX_TOOLS = 1000;
const TOOL_KB = 64;
const SERVER_KB = 2048;
/** A turn holds every server's list in memory, so they share this equally. */
const ACCOUNT_KB = 6144;
const MAX_SKIPPED = 20;

/** Each tool is checked by itself, so that one which is malformed does not cost the rest. */
const Page = z.object({
  tools: z.array(z.looseObject({ name: z.unknown().optional() })),
  nextCursor: z.string().nullish(),
});

type Entry = z.infer<typeof Page>["tools"][number];

export async function checkServer(actor: Actor, server: Server): Promise<void> {
  try {
    await withSession(actor, server, undefined, (session) => listTools(actor, server, session));
  } catch (error) {
    noteOutage(actor, server, toOutage(error));
  }
}

/** Stores the whole list or, if a page fails, nothing. */
export async function listTools(actor: Actor, server: Server, session: Session): Promise<void> {
  const { tools, skipped } = await session.within(LISTING_SECONDS, (options) =>
    sift(actor, server, fetchEntries(session, options)),
  );
  const now = Date.now();
  actor.db.transaction(() => {
    saveTools(actor.db, server, tools);
    updateServer(actor.db, server, {
      state: "ready",
      fault: null,
      detail: null,
      failures: 0,
      checkedAt: now,
      listedAt: now,
      hasResources: session.offers.resources,
      skipped,
    });
  });
}

async function* fetchEntries({ client, offers }: Session, options: RequestOptions): AsyncGenerator<Entry> {
  if (!offers.tools) return;
  for await (const page of fetchPages((params) =>
    client.request({ method: "tools/list", params }, Page, options),
  )) {
    yield* page.tools;
    if (!page.nextCursor) return;
  }
  throw new Outage("failing", `Its list of tools did not end after ${MAX_PAGES} pages.`);
}

async function sift(
  actor: Actor,
  server: Server,
  entries: AsyncIterable<Entry>,
): Promise<{ tools: Listed[]; skipped: string[] }> {
  const roomKb = Math.min(SERVER_KB, Math.floor(ACCOUNT_KB / listServers(actor.db).length));
  const tools = new Map<string, Listed>();
  const skipped: string[] = [];
  const skip = ({ name }: Entry, why: string): void => {
    if (skipped.length < MAX_SKIPPED)
      skipped.push(`${redactKnownSecrets(actor, String(name)).slice(0, 100)}: ${why}`);
  };
  let usedKb = 0;
  for await (const entry of entries) {
    const { data, error } = ToolSchema.safeParse(withObjectType(entry));
    if (!data) {
      skip(entry, `its ${error.issues[0]?.path[0]?.toString()} is malformed`);
      continue;
    }
    const definition = toDefinition(data);
    const name = nameFor(server.name, definition.name);
    const kb = Buffer.byteLength(JSON.stringify(definition)) / 1024;
    if (kb > TOOL_KB) skip(entry, `it is over ${TOOL_KB} KB`);
    else if (tools.has(name)) skip(entry, "it is listed twice");
    else if (tools.size >= MAX_TOOLS || usedKb + kb > roomKb) {
      skipped.push(`All after the first ${tools.size}: the limit is ${MAX_TOOLS} tools or ${roomKb} KB`);
      break;
    } else {
      usedKb += kb;
      const version = hashDefinition(server.id, definition);
      tools.set(name, { name, version, definition: withoutSecrets(actor, definition) });
    }
  }
  return { tools: [...tools.values()], skipped };
}

/** The protocol demands `type: "object"`, which schema generators leave out beside alternatives or a reference. */
function withObjectType(entry: Entry): Entry {
  const schema = z.looseObject({}).safeParse(entry.inputSchema).data;
  return schema ? { ...entry, inputSchema: { type: "object", ...schema } } : entry;
}

/** Only prose is altered, and after hashing: what is hidden depends on which secrets have been used of late. */
function withoutSecrets(actor: Actor, definition: Definition): Definition {
  return JSON.parse(JSON.stringify(definition), (key, value: unknown) =>
    typeof value === "string" && ["description", "title"].includes(key)
      ? redactKnownSecrets(actor, value)
      : value,
  ) as Definition;
}
