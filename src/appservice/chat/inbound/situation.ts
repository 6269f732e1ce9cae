// The facts from which the kernel decides who answers.

import { and, desc, eq, sql } from "drizzle-orm";
import {
  type Actor,
  availableCommands,
  findAgent,
  getDisplayName,
  isCommand,
  MAX_AGENT_STREAK,
  type MessageSituation,
  splitCommand,
  type ThreadFacts,
} from "../../../actor/index.ts";
import { DEFAULT_AGENT } from "../../../cortex/index.ts";
import { getAgentNames, getFrontDoor, isMatrixOwner, isOurUser, ownAgentName } from "../../owner.ts";
import { findJoinedRoom, type JoinedRoom, ownAgentsIn } from "../joined-rooms.ts";
import { threadLog } from "../tables.ts";
import { findLine, type LogEntry, readThread } from "../threads/thread-log.ts";
import { userIdsIn } from "./parse-event.ts";

type Sender = MessageSituation["sender"];

/** Only the authors of a thread's root and of this many latest lines count as taking part in it. */
const THREAD_LINES = 100;

/** All lines of `burst` have one sender, and `first` is the first of them. */
export function buildSituation(
  actor: Actor,
  room: JoinedRoom,
  first: LogEntry,
  burst: readonly LogEntry[],
): MessageSituation {
  const sender = classifySender(actor, first.sender);
  const listeners = room.agents.filter((user) => user !== first.sender);
  const present = getAgentNames(actor, listeners);
  const thread = first.thread ? readThreadState(actor, room, first) : undefined;
  const addressed = burst
    .flatMap((line) => addressedBy(actor, room, line, sender))
    .filter((user) => user !== first.sender);
  const isCalled = (name: string): boolean =>
    getSpellings(actor, name).some((way) => burst.some(({ body }) => callsByName(body, way)));
  const named = sender === "owner" ? present.filter(isCalled) : [];
  const mentioned = [...getAgentNames(actor, addressed), ...named];
  const peopleInRoom = room.users.filter((user) => !isOurUser(actor, user)).length;
  // Any agent answers a command alike, so no model need choose one.
  if (sender === "owner" && addressed.length + named.length === 0 && isOwnCommand(actor, first, peopleInRoom))
    mentioned.push(
      ...[thread?.agents.findLast((name) => present.includes(name)) ?? present.slice(0, 1)].flat(),
    );
  return {
    sender,
    present,
    mentioned,
    mentionsOthers: addressed.some((user) => !ownAgentName(actor, user)),
    peopleInRoom,
    thread,
    agentStreak: sender === "agent" ? agentStreak(actor, first) : 0,
  };
}

function classifySender(actor: Actor, user: string): Sender {
  if (isOurUser(actor, user)) return "agent";
  return isMatrixOwner(actor, user) ? "owner" : "guest";
}

/** The command in a line, if any, without the mention that a client puts in front of it. */
export function commandIn(actor: Actor, { room, sender, body, upload }: LogEntry): string | undefined {
  const [, front = "", text = ""] =
    /^(?:([^\n!/！／]{1,300}?)[:,]?\s{1,4})?([!/！／].*)$/s.exec(body.trimStart()) ?? [];
  if (upload || !splitCommand(text)) return undefined;
  const isAgentsName = (user: string): boolean => {
    const ways = [user, ...getSpellings(actor, ownAgentName(actor, user) ?? "")];
    return ways.some((way) => way.replace(/^@/, "").toLowerCase() === front.replace(/^@/, "").toLowerCase());
  };
  if (front && !ownAgentsIn(actor, findJoinedRoom(actor.db, room)).some(isAgentsName)) return undefined;
  const guest = isMatrixOwner(actor, sender) ? undefined : sender;
  return isCommand(actor, { text, guest }) ? text : undefined;
}

/** Among other people, an unknown command may be another bot's. */
function isOwnCommand(actor: Actor, line: LogEntry, peopleInRoom: number): boolean {
  const typed = splitCommand(commandIn(actor, line) ?? "");
  if (!typed) return false;
  const known = availableCommands({ actor, fromOwner: isMatrixOwner(actor, line.sender) });
  return peopleInRoom <= 1 || known.some(({ name }) => name === typed.name);
}

/** The users in the room that a line addresses. For an agent's line, user ids in the text do not count. */
function addressedBy(actor: Actor, room: JoinedRoom, line: LogEntry, sender: Sender): string[] {
  if (sender === "agent") return line.mentions;
  const door = getFrontDoor(actor);
  const inRoom = (users: string[]): string[] =>
    users
      .flatMap((user) => (user === door ? agentsViaFrontDoor(actor, room, sender) : user))
      .filter((user) => room.users.includes(user));
  const [repliedTo] = inRoom([findLine(actor.db, line.room, line.replyTo)?.sender ?? ""]);
  // Someone who asks an agent about a message of another agent's does not mean them both.
  const mentions = inRoom([...line.mentions, ...userIdsIn(line.body)]).filter((user) => user !== repliedTo);
  const toAgent = mentions.some((user) => room.agents.includes(user));
  return repliedTo && !toAgent ? [...mentions, repliedTo] : mentions;
}

/** Mentioning the front door means the sender's own agent, or else that of the only owner with agents here. */
function agentsViaFrontDoor(actor: Actor, room: JoinedRoom, sender: Sender): string[] {
  const own = ownAgentsIn(actor, room);
  if (sender !== "owner" && own.length < room.agents.length) return [];
  return [own.find((user) => ownAgentName(actor, user) === DEFAULT_AGENT) ?? own.slice(0, 1)].flat();
}

function getSpellings(actor: Actor, name: string): string[] {
  return [name, getDisplayName(findAgent(actor, name) ?? { name })];
}

function callsByName(text: string, name: string): boolean {
  return new RegExp(`(?<![\\w@])@${RegExp.escape(name)}(?![\\w-]|:\\S)`, "i").test(text);
}

/** People and agents who have left the room are not counted. */
function readThreadState(actor: Actor, room: JoinedRoom, line: LogEntry): ThreadFacts {
  const lines = readThread(actor.db, line.room, line.thread, THREAD_LINES);
  const earlier = lines.map(({ sender }) => sender).filter((user) => room.users.includes(user));
  const senders = [...new Set([...earlier, line.sender])];
  return {
    people: senders.filter((user) => !isOurUser(actor, user)).length,
    agents: getAgentNames(actor, senders),
    otherAgents: senders.some((user) => isOurUser(actor, user) && !ownAgentName(actor, user)),
  };
}

function agentStreak(actor: Actor, { room, seq }: LogEntry): number {
  const senders = actor.db
    .select({ sender: threadLog.sender })
    .from(threadLog)
    // The plus keeps SQLite from reading and sorting the whole room by its index.
    .where(
      and(
        eq(sql`+${threadLog.room}`, room),
        sql`${threadLog.seq} <= ${seq}`,
        sql`${threadLog.msgtype} != 'm.notice'`,
      ),
    )
    .orderBy(desc(threadLog.seq))
    .limit(MAX_AGENT_STREAK + 1)
    .all();
  const person = senders.findIndex(({ sender }) => !isOurUser(actor, sender));
  return person < 0 ? senders.length : person;
}
