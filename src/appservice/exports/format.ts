// The layout and the index, which are MindRoom's. The CLI imports this, so it needs nothing of the Worker.
import { z } from "zod";
import { hash } from "../../platform/hash.ts";

export const ExportedRoom = z.object({
  key: z.string().min(1).describe("Its name in the configuration, or else its id"),
  id: z.string(),
  name: z.string().nullable(),
  alias: z.string().nullable(),
});

export const ThreadEntry = z.object({
  id: z.string().startsWith("$"),
  version: z.string().describe("Changes whenever the thread's file would"),
  messages: z.int(),
  bytes: z.number().describe("About the size of its file"),
  participants: z.array(z.string()),
  summary: z.string().optional(),
  lastAt: z.number(),
});

export const RoomList = z.object({
  rooms: z.array(ExportedRoom.pick({ key: true, id: true })),
  withdrawn: z.array(z.string()).describe("The keys and ids of rooms that were left or are excluded"),
});

export const ThreadList = z.object({
  room: ExportedRoom,
  threads: z.array(ThreadEntry).describe("The most recently active first"),
  withdrawn: z.array(z.string()).describe("Threads of which every reply was redacted or forgotten"),
});

export type ExportedRoom = z.infer<typeof ExportedRoom>;
export type ThreadEntry = z.infer<typeof ThreadEntry>;
export type RoomList = z.infer<typeof RoomList>;
export type ThreadList = z.infer<typeof ThreadList>;

export const INDEX_FILE = "index.json";

const MIB = 2 ** 20;
export const LIMITS = {
  /** A larger thread is not exported. */
  threadBytes: 8 * MIB,
  /** A larger one is indexed without its participants and last activity. */
  indexedBytes: 4 * MIB,
  indexedMessages: 15_000,
  /** Past these, an index holds a room's latest threads and only names the rest. */
  roomBytes: 16 * MIB,
  indexBytes: MIB / 2,
};

/** A folder's name and a file's name of this length fit in a workspace path. Real ids are a third as long. */
const MAX_NAME_LENGTH = 135;
const EXPORTED_AT = /^ {2}exported_at: .*\n/m;

export function folderName(key: string): string {
  return encode(key);
}

export function fileName(thread: string): string {
  return `${encode(thread)}.yaml`;
}

export function isThreadFile(name: string): boolean {
  return /^%24[\w.~%-]*\.yaml$/.test(name);
}

/** Whether a text is the index that an export writes into a folder of this name, and not someone's own file. */
export function isFolderIndex(folder: string, text: string | undefined): boolean {
  const key = /^\{\s*"version": 1,\s*"room": \{\s*"key": "([^"]+)"/.exec(text ?? "")?.[1];
  return key !== undefined && folderName(key) === folder;
}

export function isSameExport(before: string | undefined, after: string): boolean {
  return before?.replace(EXPORTED_AT, "") === after.replace(EXPORTED_AT, "");
}

/** In Python's format. Undefined for a time out of range, which another server can put on an event. */
export function isoTime(epochMs: number): string | undefined {
  return new Date(epochMs)
    .toJSON()
    ?.replace(/\.000Z$/, "+00:00")
    .replace(/Z$/, "000+00:00");
}

/** `others` are thread files in the folder that are not among `threads`, and `failed` the ids of threads left out. */
export function buildIndex(
  room: ExportedRoom,
  threads: readonly ThreadEntry[],
  others: readonly string[],
  failed: readonly string[] = [],
): { text: string; leftOut: number } {
  const entries: object[] = [];
  let [roomBytes, indexBytes] = [0, 0];
  for (const thread of threads) {
    const entry = toIndexEntry(thread);
    roomBytes += thread.bytes;
    indexBytes += new TextEncoder().encode(JSON.stringify(entry)).length;
    if (roomBytes > LIMITS.roomBytes || indexBytes > LIMITS.indexBytes) break;
    entries.push(entry);
  }
  const unindexed = [...threads.slice(entries.length).map(({ id }) => fileName(id)), ...others];
  const index = {
    version: 1,
    room,
    thread_count: entries.length,
    threads: entries,
    unindexed_files: unindexed.length > 0 ? unindexed : undefined,
    failed_threads: failed.length > 0 ? failed : undefined,
  };
  return { text: `${JSON.stringify(index, null, 2)}\n`, leftOut: threads.length - entries.length };
}

function toIndexEntry({ id, messages, bytes, participants, summary, lastAt }: ThreadEntry): object {
  const entry = { file: fileName(id), thread_id: id, message_count: messages };
  if (bytes > LIMITS.indexedBytes || messages > LIMITS.indexedMessages)
    return { ...entry, participants: [], summary };
  return { ...entry, participants, summary, last_timestamp: lastAt, last_timestamp_iso: isoTime(lastAt) };
}

/** One name in a path, which can never be `..` or hidden. */
function encode(id: string): string {
  const name = encodeURIComponent(id.toWellFormed()).replace(
    /[!'()*]|^\./g,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  return name.length <= MAX_NAME_LENGTH ? name : `${name.slice(0, 100)}~${hash("export", id).slice(0, 32)}`;
}
