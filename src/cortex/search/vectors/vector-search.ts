import { and, eq, or, type SQL, sql } from "drizzle-orm";
import { type Database, listParam, param, prepared, sqlList } from "../../../platform/db/database.ts";
import { MEMORY_IN_VIEW, MESSAGE_IN_VIEW, type MemoryView, viewValues } from "../../scope.ts";
import { heads, messages } from "../../tables.ts";
import type { SearchKind, SearchMatch, SearchQuery } from "../match.ts";
import type { PassageTurn } from "../ranking.ts";
import { TopK } from "../shortlist.ts";
import { vectors } from "../tables.ts";
import { classifyVoice } from "../text/voice.ts";
import { cosine, signLength, signScorer, toUnitVector } from "./quantize.ts";
import { forEachSignEntry } from "./sign-block.ts";
import { calibration, currentSpace, type EmbeddingSpace } from "./space.ts";
import { vectorId } from "./vectors.ts";

export interface VectorMatch extends Required<Omit<SearchMatch, "score">> {
  /** Only a message has one. */
  turn?: Pick<PassageTurn, "conversation" | "voice" | "bytes">;
}

const CANDIDATES = 500;
/** The voice of a longer message does not depend on its words. */
const VOICE_BYTES = 500;

/** Raw, because drizzle would read every block into memory at once. */
const BLOCKS = "SELECT kind, entries FROM sign_blocks WHERE kind IN ('memory', ?)";
const IN_SCOPES = "AND scope IN (SELECT value FROM json_each(?))";

const WANTED: SQL = sql`${vectors.id} IN ${listParam("ids")}`;
const NOT_EXCEPTED = or(
  sql`${messages.conversation} != ${param("conversation")}`,
  sql`${messages.seq} < ${param("from")}`,
);

/** Includes tombstoned memories. Recall drops them, but uses them to tell which messages are outdated. */
const ofMemories = prepared((db) =>
  db
    .select({ key: heads.key, vector: vectors.bytes })
    .from(vectors)
    .crossJoin(heads)
    .where(and(WANTED, eq(heads.key, sql`${vectors.id} / 2`), MEMORY_IN_VIEW)),
);
const ofMessages = prepared((db) =>
  db
    .select({
      key: messages.seq,
      vector: vectors.bytes,
      conversation: messages.conversation,
      role: messages.role,
      bytes: sql<number>`octet_length(${messages.text})`,
      text: sql<string>`iif(octet_length(${messages.text}) > ${VOICE_BYTES}, '', ${messages.text})`,
    })
    .from(vectors)
    .crossJoin(messages)
    .where(and(WANTED, eq(messages.seq, sql`${vectors.id} / 2`), MESSAGE_IN_VIEW, NOT_EXCEPTED)),
);

/** The few hundred items in view that are nearest the query, and those of `also` that have a vector, nearest first. */
export function vectorSearch(
  db: Database,
  view: MemoryView,
  { vector, only, except }: Pick<SearchQuery, "vector" | "only" | "except">,
  also: readonly Pick<SearchMatch, "kind" | "key">[] = [],
): VectorMatch[] {
  const space = vector && currentSpace.read(db);
  if (!space || space.centre.length !== vector.length) return [];
  const query = toUnitVector(vector);
  const calibrated = calibration(space, query);
  const candidates = [
    ...shortlist(db, view, space, query, only),
    ...grantedKeys(db, view).map((key) => vectorId("memory", key)),
    ...also.map(({ kind, key }) => vectorId(kind, key)),
  ];
  const valuesFor = (kind: SearchKind): Record<string, unknown> => ({
    ...viewValues(view),
    ...(except ?? { conversation: -1, from: 0 }),
    ids: JSON.stringify(candidates.filter((id) => id % 2 === vectorId(kind, 0))),
  });
  const scored = (kind: SearchKind, row: { key: number; vector: Uint8Array }): VectorMatch => ({
    kind,
    key: row.key,
    cosine: calibrated(cosine(query, row.vector)),
  });
  const memories = ofMemories(db).all(valuesFor("memory"));
  const messageRows = ofMessages(db).all(valuesFor("message"));
  return [
    ...memories.map((row) => scored("memory", row)),
    ...messageRows.map((row) => ({
      ...scored("message", row),
      turn: { conversation: row.conversation, bytes: row.bytes, voice: classifyVoice(row) },
    })),
  ].sort((a, b) => b.cosine - a.cosine);
}

function shortlist(
  db: Database,
  { reads }: MemoryView,
  space: EmbeddingSpace,
  query: Float32Array,
  only?: SearchKind,
): number[] {
  const scopes = reads === "all" ? [] : [JSON.stringify(reads)];
  const blocks = db.$client.sql.exec<{ kind: SearchKind; entries: ArrayBuffer }>(
    reads === "all" ? BLOCKS : `${BLOCKS} ${IN_SCOPES}`,
    only ?? "message",
    ...scopes,
  );
  const score = signScorer(query, space.centre);
  const best = new TopK(CANDIDATES);
  for (const { kind, entries } of blocks) {
    const block = new Uint8Array(entries);
    forEachSignEntry(block, signLength(query.length), (key, start) =>
      best.offer(vectorId(kind, key), score(block, start)),
    );
  }
  return best.ids();
}

/** Granted memories lie in the blocks of scopes that the view cannot read. */
function grantedKeys(db: Database, { granted }: MemoryView): number[] {
  if (!granted?.length) return [];
  const rows = db
    .select({ key: heads.key })
    .from(heads)
    .where(sql`${heads.id} IN ${sqlList(granted)}`)
    .all();
  return rows.map(({ key }) => key);
}
