// Looks through the user's goals and latest messages for chances to help.
import { z } from "zod";
import { type Actor, askCheapModel, getTimeZone, localTime } from "../../actor/index.ts";
import {
  clipToTokens,
  findMemories,
  findStoredMemory,
  latestUserMessages,
  type Memory,
  type Message,
  PRIVATE_VIEW,
  readMessage,
} from "../../cortex/index.ts";
import { type Database, hash, kv } from "../../platform/index.ts";
import { addOpportunity, findSame, isFull, listOpportunities, Task, Value } from "./queue.ts";

const GOALS = 15;
const MESSAGES = 20;
const KNOWN = 30;
const LINE_TOKENS = 120;
const MAX_NEW = 3;

const SYSTEM = `You look for chances to help a user unasked. You get their goals and latest messages, numbered, and what was noted before.
Note at most ${MAX_NEW} pieces of work that an assistant can do alone by reading, searching and thinking, such as research, a comparison, a plan or a draft. It cannot buy, send or change anything.
Leave out what the user asked for directly, since that was answered, and whatever resembles something noted before. Most of the time there is nothing to note.
Answer with JSON only: {"opportunities": [{"from": <number>, "task": "<a brief that stands on its own>", "value": <1 to 5, how much it would help>}]}`;

const Found = z.object({
  opportunities: z
    .array(z.object({ from: z.coerce.number(), task: Task, value: Value.catch(3) }))
    .default([]),
});

interface Seen {
  message: number;
  /** A hash of the goals' ids and versions. */
  goals: string;
}

interface ScanInput {
  goals: Memory[];
  messages: Message[];
  seen: Seen;
}

export const lastSeen = kv<Seen>("automatrix-seen");

/** Undefined if nothing was said in private, and no goal changed, since the last scan. */
export function readScanInput(db: Database): ScanInput | undefined {
  const before = lastSeen.read(db);
  const goals = findMemories(db, PRIVATE_VIEW, { type: "goal" })
    .filter(({ version: { data } }) => data.type === "goal" && data.status === "active")
    .take(GOALS)
    .toArray();
  const latest = latestUserMessages(db, before?.message ?? 0, MESSAGES);
  const messages = latest.filter(({ scope, text }) => scope === "owner" && text !== "");
  const seen = {
    message: latest.at(-1)?.seq ?? before?.message ?? 0,
    goals: hash("goals", ...goals.flatMap(({ id, version }) => [id, version.number])),
  };
  const hasNews = messages.length > 0 || (goals.length > 0 && seen.goals !== before?.goals);
  return hasNews ? { goals, messages, seen } : undefined;
}

export async function scan(actor: Actor, { goals, messages, seen }: ScanInput): Promise<void> {
  const { db } = actor;
  const sources = [
    ...goals.map(({ id, text, version: { untrusted } }) => ({ goal: id, line: `Goal: ${text}`, untrusted })),
    ...messages.map(({ seq, text, untrusted }) => ({ message: seq, line: `Said: ${text}`, untrusted })),
  ];
  const known = listOpportunities(db).slice(0, KNOWN);
  const text = [
    `It is ${localTime(Date.now(), getTimeZone(db))}.`,
    ...sources.map(({ line }, index) => `${index + 1}. ${oneLine(line)}`),
    ...known.map(({ task, status }) => `Noted before (${status}): ${oneLine(task)}`),
  ].join("\n");
  const found = await askCheapModel(actor, { cause: "automatrix", system: SYSTEM, text, shape: Found });

  // What was forgotten while the model was reading it must not come back in its answer.
  const kept = new Set(listOpportunities(db).map(({ id }) => id));
  const isIntact =
    goals.every(({ id, text }) => findStoredMemory(db, id)?.text === text) &&
    messages.every(({ seq }) => readMessage(db, seq).text !== "") &&
    known.every(({ id }) => kept.has(id));
  if (!isIntact) return;

  const untrusted = [...sources, ...known].some((each) => each.untrusted);
  db.transaction(() => {
    for (const { from, task, value } of found?.opportunities.slice(0, MAX_NEW) ?? []) {
      const source = sources[from - 1];
      if (source && !findSame(db, task) && !isFull(db))
        addOpportunity(db, { ...source, task, value, untrusted });
    }
    lastSeen.write(db, seen);
  });
}

function oneLine(text: string): string {
  return clipToTokens(text.replace(/\s+/g, " "), LINE_TOKENS);
}
