// How a conversation's earlier messages appear in a turn's window.

import { type ContextWindow, type Exchange, liveSteps } from "../../agent/context/window.ts";
import { type TranscriptEntry, toolTraffic, type UserEntry } from "../../agent/transcript.ts";
import { type HistoryMessage, type Message, recentLines } from "../../cortex/messages/messages.ts";
import { pointerTo } from "../../cortex/recall/lines.ts";
import { DEFAULT_AGENT, type MemoryView } from "../../cortex/scope.ts";
import { BYTES_PER_TOKEN, clipToTokens, estimateTokens } from "../../cortex/tokens.ts";
import type { Database } from "../../platform/db/database.ts";
import { joinParagraphs } from "../../platform/markdown.ts";
import { getTimeZone, localTime } from "../account/profile.ts";
import { getDisplayName } from "../config/agents.ts";
import type { Conversation } from "../conversations/conversations.ts";
import { findSittings, firstKeptWhole, SITTING_GAP_MS } from "../conversations/sittings.ts";
import { findSummary, type Summary } from "../conversations/summaries.ts";
import type { AgentConfig } from "../interfaces/agent.ts";
import { readOwnWords } from "../runs/own-words.ts";
import { findRun } from "../runs/runs.ts";
import { readSteps } from "../runs/steps.ts";

/** Of a finished turn's steps, only this many of the last are shown. Its reply speaks for the rest. */
const RECENT_STEPS = 16;
/** In tokens, for a tool's result from an earlier sitting. */
const STALE_RESULT = 200;

/** How far back a turn reads. Whatever is older and in no summary is left to recall. */
const READ = { lines: 1000, linesAtStart: 100, windows: 4, characters: 4_000_000 };

type History = Pick<ContextWindow, "summary" | "earlier" | "keptFrom" | "due">;
type Asked = Pick<Message, "scope" | "seq" | "at">;
/** `sitting` is the position at which the present one begins. */
type Bounds = { sitting: number; keptFrom: number };

interface Options {
  tokens: number;
  reader?: string | undefined;
  /** The runs whose messages are left out. */
  replaces?: readonly string[] | undefined;
}

/**
 * The history before a message, since the last /new: a summary, and the messages after it. `reader` is the speaker name
 * of the agent that will see them. Other agents' replies get a byline, so that it does not take them for its own.
 */
export function readHistory(
  db: Database,
  view: MemoryView,
  conversation: Conversation,
  asked: Asked,
  options: Options,
): History {
  const stored = findSummary(db, conversation.key, asked.scope);
  const summary = stored && stored.through > (conversation.setup?.since ?? 0) ? stored : undefined;
  const history = readAfter(db, view, conversation, asked, { ...options, summary });
  // A summary that drew on outside text is written anew without it, once nothing else would taint the sitting.
  const isOnlyTaint =
    summary?.untrusted && !history.earlier.some(({ entries }) => entries.some(({ untrusted }) => untrusted));
  return isOnlyTaint && history.due && shedsTaint(conversation, asked)
    ? { ...readAfter(db, view, conversation, asked, options), due: "always" }
    : history;
}

/**
 * Whether old untrusted messages may be left out. Not in a shared conversation, which consists of them, nor in a task
 * or job, which needs its instructions.
 */
function shedsTaint({ setup }: Conversation, { scope }: Asked): boolean {
  return scope === "owner" && !setup?.cause;
}

function readAfter(
  db: Database,
  view: MemoryView,
  conversation: Conversation,
  asked: Asked,
  { tokens, reader, replaces, summary }: Options & { summary?: Summary | undefined },
): History {
  const { key, setup } = conversation;
  const since = setup?.since ?? 0;
  const question = { ...asked, role: "user", job: null } as const;
  const opensSitting = (lines: readonly HistoryMessage[]): boolean =>
    findSittings([...lines, question]).includes(asked.seq);
  const maxCharacters = Math.min(READ.characters, READ.windows * tokens * BYTES_PER_TOKEN);
  const { lines: stored, complete } = recentLines(
    db,
    view,
    { conversation: key, after: summary?.through ?? since, before: asked.seq },
    (read) =>
      read.length >= READ.lines ||
      (read.length >= READ.linesAtStart && opensSitting(read)) ||
      read.reduce((sum, { text }) => sum + text.length, 0) > maxCharacters,
  );
  // After an edit, the old answer is still stored until this turn replaces it. The model must not see it.
  const lines = stored.filter(({ run }) => !run || !replaces?.includes(run));

  const sittings = findSittings([...lines, question]);
  const present = sittings.at(-1) ?? 0;
  // One sitting of more lines than a turn reads loses its older half.
  const middle = lines.length > READ.lines / 2 && !complete ? lines.at(-READ.lines / 2)?.seq : undefined;
  const keptFrom = Math.max(firstKeptWhole(lines, present), middle ?? 0);
  const bounds = { sitting: present, keptFrom };
  // Forgetting erases summaries. Write a new one now, or every turn of this sitting would send the whole history.
  const lostSummary = !summary && lines.filter(({ seq }) => seq < keptFrom).length > READ.linesAtStart;
  const shown = shedsTaint(conversation, asked) ? shedTaint(db, lines, bounds) : lines;
  return {
    summary: summary && { text: summary.text, untrusted: summary.untrusted },
    earlier: buildExchanges(db, shown, reader, bounds),
    keptFrom,
    due: complete && !lostSummary ? (present === asked.seq ? "if-it-saves" : undefined) : "always",
  };
}

/** The name on an agent's replies. The default agent's have none. */
export function getSpeakerName(agent: AgentConfig): string | undefined {
  return agent.name === DEFAULT_AGENT ? undefined : getDisplayName(agent);
}

function buildExchanges(
  db: Database,
  lines: readonly HistoryMessage[],
  reader: string | undefined,
  { sitting, keptFrom }: Bounds,
): Exchange[] {
  const lastWork = lines.findLast(({ steps }) => steps > 0);
  // Without the time, "tomorrow" in an older message would be read as of today.
  const isDated = (position: number, { seq, at }: HistoryMessage): boolean => {
    const previous = lines[position - 1];
    return previous && seq !== keptFrom ? at - previous.at > SITTING_GAP_MS : seq < sitting;
  };
  return lines.map((line, position) => {
    const { seq, role, text, run, steps, untrusted } = line;
    const time = isDated(position, line) ? localTime(line.at, getTimeZone(db)) : "";
    const place = { seq, at: line.at };
    if (role === "user" || role === "trigger") {
      const said = toUserEntry(line);
      return { ...place, entries: [time ? { ...said, text: `[${time}]\n${said.text}` } : said] };
    }
    if (role === "command") return { ...place, entries: [] };
    const unfinished = run && line === lastWork && findRun(db, run)?.ending !== "completed";
    const work = unfinished
      ? workLeft(db, run, line)
      : run && steps > 0
        ? toolTraffic(readSteps(db, run, steps - RECENT_STEPS)).map((entry) =>
            seq < sitting ? stale(entry) : entry,
          )
        : [];
    const byline =
      run && (line.speaker ?? undefined) !== reader
        ? `[${line.speaker ?? "The main assistant"} wrote this]\n`
        : "";
    const reply: TranscriptEntry[] = role === "notice" ? [] : [{ role, text: byline + text, calls: [] }];
    const origin: TranscriptEntry[] = line.job
      ? [{ role: "user", text: `[The job ${line.job} ran${time && ` on ${time}`}, and posted this]` }]
      : [];
    // The text that tainted the turn may not be among these entries, so each is marked as untrusted.
    const entries = [...work, ...origin, ...reply];
    return { ...place, entries: entries.map((entry) => (untrusted ? { ...entry, untrusted } : entry)) };
  });
}

/** Shortens a tool result from an earlier sitting, which would otherwise cost tokens in every later turn. */
function stale(entry: TranscriptEntry): TranscriptEntry {
  if (entry.role !== "tool" || estimateTokens(entry.text) <= STALE_RESULT) return entry;
  const text = `${clipToTokens(entry.text, STALE_RESULT)}\n[The rest is left out. Make the call again if you need it.]`;
  return { ...entry, text };
}

/** A message's text, after the name of whoever said it if that was not the owner. */
export function withSpeaker({ speaker, text }: Pick<HistoryMessage, "speaker" | "text">): string {
  return speaker ? `${speaker}: ${text}` : text;
}

export function toUserEntry(line: HistoryMessage): UserEntry {
  const { attachments, untrusted } = line;
  const files = attachments ? `\n[Attached: ${attachments.join(", ")}]` : "";
  return { role: "user", text: withSpeaker(line) + files, untrusted: untrusted || files !== "" };
}

/** The steps of a turn that waited or was cut short. The next turn continues that work, so it gets all of them. */
function workLeft(db: Database, run: string, { role, text }: HistoryMessage): TranscriptEntry[] {
  const { summary, entries } = liveSteps(readSteps(db, run));
  const note = (title: string, body: string): UserEntry => ({ role: "user", text: `[${title}]\n${body}` });
  return [
    ...(summary ? [note("Your notes on the work you had done for this", summary.text)] : []),
    ...toolTraffic(entries.filter((entry) => entry.role !== "user")),
    ...(role === "notice" ? [note("The turn ended there, and the user was told", text)] : []),
  ];
}

/**
 * A reply written with untrusted text in the window is untrusted itself, and would taint every later turn. A new
 * sitting ends that chain: earlier untrusted messages become pointers, so that their summary is trusted. Those from
 * `keptFrom` on stay if one of them is itself a source of outside text, since the user may be about to ask about it.
 */
function shedTaint(db: Database, lines: readonly HistoryMessage[], bounds: Bounds): HistoryMessage[] {
  const { sitting, keptFrom } = bounds;
  const isNeeded = lines.some((line) => line.seq >= keptFrom && line.seq < sitting && isSource(db, line));
  const end = isNeeded ? keptFrom : sitting;
  return lines.map((line) => {
    if (line.seq >= end || !(line.untrusted || line.attachments)) return line;
    const text = joinParagraphs(readOwnWords(db, line), pointerTo(line.seq));
    return { ...line, text, steps: 0, attachments: null, untrusted: false };
  });
}

/** Whether a message brought in outside text itself. A waiting turn counts, since the next turn continues its work. */
function isSource(db: Database, { role, run, job, steps, attachments, untrusted }: HistoryMessage): boolean {
  if (attachments) return true;
  if (!untrusted) return false;
  if (role === "user" || job || !run) return true;
  if (steps === 0) return false;
  return findRun(db, run)?.ending === "waiting" || readSteps(db, run).some((step) => step.untrusted);
}
