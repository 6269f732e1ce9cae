import { and, eq, or, type SQL, sql } from "drizzle-orm";
import { type Database, given, givenList, listOf, prepared } from "../../../platform/db/database.ts";
import { MEMORY_IN_VIEW, MESSAGE_IN_VIEW, type View, viewValues } from "../../scope.ts";
import { heads, messages } from "../../tables.ts";
import type { Kind, Match, Query } from "../match.ts";
import { cosine, signLength, signScorer, unit } from "./quantize.ts";
import type { Turn } from "../ranking.ts";
import { Shortlist } from "../shortlist.ts";
import { eachEntry } from "./sign-block.ts";
import { calibration, currentSpace, type Space } from "./space.ts";
import { vectors } from "../tables.ts";
import { vectorId } from "./vectors.ts";
import { voiceOf } from "../text/voice.ts";

export interface Nearby extends Required<Omit<Match, "score">> {
  /** Only a message has one. */
  turn?: Pick<Turn, "conversation" | "voice" | "bytes">;
}

const CANDIDATES = 500;
/** The voice of a longer message does not depend on its words. */
const VOICE_BYTES = 500;

/** Raw, because drizzle would read every block into memory at once. */
const BLOCKS = "SELECT kind, entries FROM sign_blocks WHERE kind IN ('memory', ?)";
const IN_SCOPES = "AND scope IN (SELECT value FROM json_each(?))";

const WANTED: SQL = sql`${vectors.id} IN ${givenList("ids")}`;

/** Tombstoned ones too: recall drops them, but learns from them which messages are outdated. */
const ofMemories = prepared((db) =>
  db
    .select({ key: heads.key, vector: vectors.bytes })
    .from(vectors)
    .crossJoin(heads)
    .where(and(WANTED, eq(heads.key, sql`${vectors.id} / 2`), MEMORY_IN_VIEW))
    .prepare(),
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
    .where(
      and(
        WANTED,
        eq(messages.seq, sql`${vectors.id} / 2`),
        MESSAGE_IN_VIEW,
        or(
          sql`${messages.conversation} != ${given("conversation")}`,
          sql`${messages.seq} < ${given("from")}`,
        ),
      ),
    )
    .prepare(),
);

/** The few hundred items in view that are nearest the query, and those of `also` that have a vector, nearest first. */
export function vectorSearch(
  db: Database,
  view: View,
  { vector, only, except }: Pick<Query, "vector" | "only" | "except">,
  also: readonly Pick<Match, "kind" | "key">[] = [],
): Nearby[] {
  const space = vector && currentSpace.read(db);
  if (!space || space.centre.length !== vector.length) return [];
  const query = unit(vector);
  const calibrated = calibration(space, query);
  const candidates = [
    ...shortlist(db, view, space, query, only),
    ...grantedKeys(db, view).map((key) => vectorId("memory", key)),
    ...also.map(({ kind, key }) => vectorId(kind, key)),
  ];
  const valuesFor = (kind: Kind): Record<string, unknown> => ({
    ...viewValues(view),
    ...(except ?? { conversation: -1, from: 0 }),
    ids: JSON.stringify(candidates.filter((id) => id % 2 === vectorId(kind, 0))),
  });
  const scored = (kind: Kind, row: { key: number; vector: Uint8Array }): Nearby => ({
    kind,
    key: row.key,
    cosine: calibrated(cosine(query, row.vector)),
  });
  const memories = ofMemories(db).all(valuesFor("memory"));
  const said = ofMessages(db).all(valuesFor("message"));
  return [
    ...memories.map((row) => scored("memory", row)),
    ...said.map((row) => ({
      ...scored("message", row),
      turn: { conversation: row.conversation, bytes: row.bytes, voice: voiceOf(row) },
    })),
  ].sort((a, b) => b.cosine - a.cosine);
}

function shortlist(db: Database, { reads }: View, space: Space, query: Float32Array, only?: Kind): number[] {
  const scopes = reads === "all" ? [] : [JSON.stringify(reads)];
  const blocks = db.$client.sql.exec<{ kind: Kind; entries: ArrayBuffer }>(
    reads === "all" ? BLOCKS : `${BLOCKS} ${IN_SCOPES}`,
    only ?? "message",
    ...scopes,
  );
  const score = signScorer(query, space.centre);
  const best = new Shortlist(CANDIDATES);
  for (const { kind, entries } of blocks) {
    const block = new Uint8Array(entries);
    eachEntry(block, signLength(query.length), (key, start) =>
      best.offer(vectorId(kind, key), score(block, start)),
    );
  }
  return best.ids();
}

/** Granted memories lie in the blocks of scopes that the view cannot read. */
function grantedKeys(db: Database, { granted }: View): number[] {
  if (!granted?.length) return [];
  const rows = db
    .select({ key: heads.key })
    .from(heads)
    .where(sql`${heads.id} IN ${listOf(granted)}`)
    .all();
  return rows.map(({ key }) => key);
}
