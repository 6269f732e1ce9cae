// The files of an export that are for people. An import checks them, and takes nothing from them.
import { stringify } from "yaml";
import type { Memory } from "../../../cortex/journal/projection.ts";
import type { Message } from "../../../cortex/messages/messages.ts";
import type { Database } from "../../../platform/db/database.ts";
import { currentConfig } from "../../config/config.ts";
import type { Conversation } from "../../conversations/conversations.ts";
import type { Actor } from "../../interfaces/actor.ts";
import { safeName } from "./file-names.ts";
import type { Redactor } from "./rows.ts";

export type TextFile = [name: string, pieces: Iterable<string>];

type Heading = Pick<Conversation, "key" | "title" | "channel">;

/** The rest share a file, since every file in a zip takes memory. */
const OWN_FILES = 1000;

const README = `This is everything that Dormouse held for you.

conversations/   What was said. Times are UTC.
memories.md      What it remembered.
files/           Your workspace, with earlier versions of files in files/.versions.
config.yaml      Your configuration.
data/            All of it as lines of JSON, with your schedules and the journal of your memory.
manifest.json    The journal's root, and a checksum of every file.

Your secrets, API keys, webhook addresses and Matrix keys are not in here.

"dormouse verify" checks this zip. "dormouse import" brings it into an empty account on any Dormouse, as
long as no file in it has been changed, added or removed.
`;

export function* readableTexts(actor: Actor, blank: Redactor): Generator<TextFile> {
  const { db } = actor;
  yield ["README.txt", [README]];
  yield ["config.yaml", [stringify(currentConfig(actor).document, { aliasDuplicateObjects: false })]];
  yield ["memories.md", memoryList(db)];

  const conversations = db.$client.sql.exec<Heading>(
    "SELECT key, title, channel FROM conversations ORDER BY active_at DESC",
  );
  const rest = Iterator.from(conversations);
  for (let n = 0; n < OWN_FILES; n++) {
    const { done, value } = rest.next();
    if (done) return;
    const name = safeName(`${value.key} ${blank(value.title)}`);
    yield [`conversations/${name}.md`, transcript(db, value, blank)];
  }
  yield ["conversations/older.md", rest.flatMap((conversation) => transcript(db, conversation, blank))];
}

function* memoryList(db: Database): Generator<string> {
  yield "# Memories\n";
  const memories = db.$client.sql.exec<
    Pick<Memory, "id" | "type" | "scope" | "text" | "at"> & { retired: number }
  >("SELECT id, type, scope, text, at, head ->> 'tombstoned' IS TRUE AS retired FROM heads ORDER BY key");
  for (const { id, type, scope, text, at, retired } of memories)
    yield `\n## ${id} (${type}, ${scope}, ${formatMinute(at)}${retired ? ", no longer holds" : ""})\n\n${text}\n`;
}

function* transcript(db: Database, { key, title, channel }: Heading, blank: Redactor): Generator<string> {
  yield `# ${blank(title)} (${channel})\n\n`;
  const said = db.$client.sql.exec<Pick<Message, "role" | "speaker" | "text" | "at">>(
    "SELECT role, speaker, text, at FROM messages WHERE conversation = ? AND text != '' ORDER BY seq",
    key,
  );
  for (const { role, speaker, text, at } of said)
    yield `**${speaker ?? role}**, ${formatMinute(at)}\n\n${blank(text)}\n\n`;
}

function formatMinute(epochMs: number): string {
  return new Date(epochMs).toJSON()?.replace(/T(.{5}).*/, " $1");
}
