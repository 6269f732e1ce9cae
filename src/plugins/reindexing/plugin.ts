// Brings the keyword indexes of an account up to date with the way text is cut into tokens. Entries are replaced one
// by one, so search works throughout, and the journal is not touched.
import type { Actor, Plugin } from "../../actor/index.ts";
import {
  addIndexEntry,
  everyMessage,
  formTokens,
  hasIndexEntry,
  INDEXES,
  type IndexEntry,
  memoryEntries,
  mergeMemoryIndex,
  messageEntry,
  removeIndexEntry,
} from "../../cortex/index.ts";
import { kv } from "../../platform/index.ts";

/**
 * Raise it when the tokens of a text or `classifyVoice` change, and make `isOutdated` true for the entries concerned.
 */
const INDEX_VERSION = 2;
const SLICE = { entries: 300, characters: 200_000 };
const WORK = { lane: "reindex", job: "reindex" };

/** Accounts of version 1 have none. */
const indexVersion = kv<number>("index-version");

/** An index, and what its entries are made from. */
interface Source {
  index: string;
  entriesAfter(actor: Actor, key: number): Iterable<IndexEntry>;
}

const CORTEX: Source[] = [
  { index: INDEXES.memory, entriesAfter: ({ db }, key) => memoryEntries(db, key) },
  { index: INDEXES.message, entriesAfter: ({ db }, key) => everyMessage(db, key).map(messageEntry) },
];

/** `others` are the indexes that plugins keep. */
export function reindexing(...others: Source[]): Plugin {
  const sources = [...CORTEX, ...others];
  return {
    name: "reindexing",
    jobs: [{ name: WORK.job, run: (actor, ref) => reindexSlice(actor, sources, ref) }],
    on: {
      wake({ db, agenda }) {
        if (indexVersion.read(db) === INDEX_VERSION) return;
        if (sources.some(({ index }) => hasIndexEntry(db, index)))
          agenda.ensure({ ...WORK, ref: "0 0" }, Date.now());
        else indexVersion.write(db, INDEX_VERSION);
      },
    },
  };
}

/** `progress` is the position of a source, and the last key done in it. */
function reindexSlice(actor: Actor, sources: readonly Source[], progress: string): void {
  const { db, agenda } = actor;
  const [position = 0, after = 0] = progress.split(" ").map(Number);
  const source = sources[position];
  if (!source) {
    indexVersion.write(db, INDEX_VERSION);
    return;
  }
  const slice = takeSlice(source.entriesAfter(actor, after));
  // What has no entry was left out on purpose, or is about to get one.
  const outdated = slice.filter((entry) => isOutdated(entry) && hasIndexEntry(db, source.index, entry.key));
  const last = slice.at(-1);
  db.transaction(() => {
    for (const { key } of outdated) removeIndexEntry(db, source.index, key);
    for (const entry of outdated) addIndexEntry(db, source.index, entry);
    if (source.index === INDEXES.memory && outdated.length > 0) mergeMemoryIndex(db);
    agenda.schedule({ ...WORK, ref: last ? `${position} ${last.key}` : `${position + 1} 0` }, Date.now() + 1);
  });
}

/** Version 2 only added tokens and a voice, so most English entries need not be written again. */
function isOutdated({ text, labels = [], voice }: IndexEntry): boolean {
  return voice === "acknowledgement" || [text, ...labels].some((each) => formTokens(each).length > 0);
}

function takeSlice(entries: Iterable<IndexEntry>): IndexEntry[] {
  const slice: IndexEntry[] = [];
  let characters = 0;
  for (const entry of entries) {
    slice.push(entry);
    characters += entry.text.length;
    if (slice.length === SLICE.entries || characters >= SLICE.characters) break;
  }
  return slice;
}
