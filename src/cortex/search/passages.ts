import { and, inArray, type SQL, sql } from "drizzle-orm";
import { type Database, listParam, param, prepared } from "../../platform/db/database.ts";
import { MESSAGE_IN_VIEW, type MemoryView, viewValues } from "../scope.ts";
import { messages } from "../tables.ts";
import type { SearchQuery } from "./match.ts";
import type { Passage, PassageTurn } from "./ranking.ts";
import { acknowledgementIn } from "./text/acknowledgement.ts";
import { classifyVoice } from "./text/voice.ts";

/** How many further messages are read without their neighbours. A speaker or a date can still lift them. */
const WITHOUT_NEIGHBOURS = 15;
/** Ranking needs a message's text only if it is at most this long. */
const SHORT_BYTES = 600;
const STOCK_REPLY = { bytes: 40, times: 3 };

type Neighbours = [key: number, before: number[], after: number[]];
type Row = [
  key: number,
  conversation: number,
  role: string,
  speaker: string | null,
  at: number,
  bytes: number,
  text: string,
];

const RECALLABLE = and(
  MESSAGE_IN_VIEW,
  inArray(messages.role, ["user", "assistant"]),
  sql`octet_length(${messages.text}) > 0`,
  sql`NOT (${messages.conversation} = ${param("conversation")} AND ${messages.seq} >= ${param("from")})`,
);

function nearest(side: "<" | ">"): SQL {
  return sql`(SELECT group_concat(seq) FROM (
    SELECT other.seq FROM messages other
    WHERE other.conversation = messages.conversation AND other.seq ${sql.raw(side)} messages.seq
    ORDER BY other.seq ${sql.raw(side === "<" ? "DESC" : "ASC")} LIMIT 2))`;
}

// Each gives its rows as one JSON array, which costs less than fetching them one by one.
const firstPlaces = prepared((db) =>
  db
    .select({ json: sql<string>`concat('[', group_concat(place), ']')` })
    .from(sql`(SELECT concat('[', seq, ',[', ${nearest("<")}, '],[', ${nearest(">")}, ']]') AS place
      FROM json_each(${param("keys")}) wanted CROSS JOIN messages ON seq = wanted.value
      WHERE ${RECALLABLE} LIMIT ${param("limit")})`),
);
const turnsAt = prepared((db) =>
  db
    .select({
      json: sql<string>`json_group_array(json_array(seq, conversation, role, speaker, at, octet_length(text),
        iif(octet_length(text) > ${SHORT_BYTES}, '', text)))`,
    })
    .from(messages)
    .where(and(sql`seq IN ${listParam("keys")}`, RECALLABLE)),
);

/** The first `limit` of some messages that a query may see, with their neighbours, and a few more without. */
export function readPassages(
  db: Database,
  view: MemoryView,
  { keys, limit, except }: { keys: number[]; limit: number; except: SearchQuery["except"] },
): Passage[] {
  if (keys.length === 0) return [];
  const values = { ...viewValues(view), conversation: -1, from: 0, ...except };
  const read = <Item>(query: typeof turnsAt, more: object): Item[] =>
    JSON.parse(query(db).get({ ...values, ...more })?.json ?? "[]") as Item[];

  const first = read<Neighbours>(firstPlaces, { keys: JSON.stringify(keys), limit });
  const next = keys.indexOf(first[limit - 1]?.[0] ?? -1) + 1;
  const more = next > 0 ? keys.slice(next, next + WITHOUT_NEIGHBOURS) : [];
  const places = [...first, ...more.map((key): Neighbours => [key, [], []])];
  const rows = read<Row>(turnsAt, { keys: JSON.stringify(places.flat(2)) });
  const turns = new Map(rows.map((row) => [row[0], toPassageTurn(row)]));
  reviseVoices(turns, rows, first);
  const at = (key: number): PassageTurn | undefined => turns.get(key);
  return places.flatMap(([key, before, after]) => {
    const turn = at(key);
    return turn ? [{ turn, before: before.map(at), after: after.map(at) }] : [];
  });
}

/**
 * What a short turn says depends on the one before it. The user's "Great" answers a question. A reply that is given
 * word for word to several statements is an acknowledgement, in whatever language.
 */
function reviseVoices(
  turns: Map<number, PassageTurn>,
  rows: readonly Row[],
  places: readonly Neighbours[],
): void {
  const contents = new Map(rows.map(([key, , role, , , , text]) => [key, { role, text }]));
  const toStatements: PassageTurn[] = [];
  for (const [key, , [next = -1]] of places) {
    const [turn, answer, words] = [turns.get(key), turns.get(next), contents.get(next)];
    if (!turn || !answer || !words) continue;
    const isAsked = turn.asks || turn.voice === "question";
    if (isAsked && words.role === "user" && acknowledgementIn(words) === "approval")
      answer.voice = "statement";
    const isToStatement = !isAsked && turn.voice === "statement" && answer.voice === "reply";
    if (isToStatement && answer.bytes <= STOCK_REPLY.bytes) toStatements.push(answer);
  }
  for (const same of Map.groupBy(toStatements, ({ key }) => contents.get(key)?.text).values())
    if (same.length >= STOCK_REPLY.times) for (const reply of same) reply.voice = "acknowledgement";
}

function toPassageTurn([key, conversation, role, speaker, at, bytes, text]: Row): PassageTurn {
  const voice = classifyVoice({ role, text });
  return { key, conversation, speaker, at, bytes, voice, asks: /[?？؟]/.test(text) };
}
