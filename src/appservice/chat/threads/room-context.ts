// A transcript has only the messages submitted to its agent. This shows the agent the rest of the room's talk.

import {
  type Actor,
  findSentPart,
  findVisibleTurn,
  type TurnContext,
  type TurnExtras,
} from "../../../actor/index.ts";
import { clipToTokens, estimateTokens, firstKept, readMessage } from "../../../cortex/index.ts";
import { isMatrixOwner, ownAgentName } from "../../owner.ts";
import { MATRIX_CHANNEL, toMatrixPlace } from "../place.ts";
import { findLine, type LogEntry, readThread } from "./thread-log.ts";

const THREAD_LINES = 100;
const ROOM_LINES = 12;
const WINDOW_SHARE = 0.2;
const MAX_TOKENS = 8000;

const HEADING = "What else was said here before the message that you are answering, oldest first:";

/** It is read from the log for each turn, so that edits and redactions count without a copy to correct. */
export function buildRoomContext(context: TurnContext): TurnExtras | undefined {
  const { actor, windowTokens } = context;
  const { conversation, run } = findVisibleTurn(context);
  if (conversation.channel !== MATRIX_CHANNEL) return undefined;
  const { db } = actor;
  const { agent, room, thread } = toMatrixPlace(conversation);
  const asked = findLine(db, room, readMessage(db, run.question + run.gathered - 1).id);
  const where = asked ? asked.thread : thread;
  const isVisible = (line: LogEntry): boolean => line.body !== "" && (context.private || !line.private);
  const since = conversation.setup?.since ? readMessage(db, conversation.setup.since).at : 0;
  const isElsewhere = (line: LogEntry): boolean => {
    if (line.conversation === conversation.key || line.pendingSince !== null) return false;
    // A question in the main timeline that has a thread of its own belongs to that conversation.
    if (where === null && thread !== null && line.conversation !== null) return false;
    return line.sender !== agent || line.id === thread;
  };

  const lines = readThread(db, room, where, where ? THREAD_LINES : ROOM_LINES).filter(
    (line) => isVisible(line) && line.at >= since && line.at <= (asked?.at ?? line.at) && isElsewhere(line),
  );
  const quoted = [findLine(db, room, asked?.replyTo ?? null) ?? []].flat().filter(isVisible);
  if (lines.length + quoted.length === 0) return undefined;

  const tokens = Math.min(MAX_TOKENS, windowTokens * WINDOW_SHARE);
  const write = (line: LogEntry): string =>
    `${describeSpeaker(actor, agent, line)}: ${JSON.stringify(clipToTokens(line.body, tokens / 4))}`;
  const sections = [
    ...(lines.length > 0 ? [HEADING, ...firstAndLast(lines.map(write), tokens)] : []),
    ...quoted.map((line) => `That message is a reply to this one by ${write(line)}`),
  ];
  return {
    context: sections.join("\n"),
    untrusted: [...lines, ...quoted].some((line) => !isTrusted(actor, line)),
  };
}

/** Keeps the first line, which gives a thread's subject, and as many of the last lines as fit. */
function firstAndLast([first = "", ...rest]: string[], tokens: number): string[] {
  const cut = firstKept(rest, tokens - estimateTokens(first), estimateTokens);
  return cut === 0 ? [first, ...rest] : [first, "[…]", ...rest.slice(cut)];
}

function describeSpeaker(actor: Actor, agent: string, { sender }: LogEntry): string {
  if (sender === agent) return "you";
  return isMatrixOwner(actor, sender) ? `${sender} (your owner)` : (ownAgentName(actor, sender) ?? sender);
}

/** An agent's own words are as trustworthy as the turn that wrote them. */
function isTrusted(actor: Actor, { sender, id }: LogEntry): boolean {
  if (isMatrixOwner(actor, sender)) return true;
  const seq = findSentPart(actor.db, id)?.message;
  return seq ? !readMessage(actor.db, seq).untrusted : false;
}
