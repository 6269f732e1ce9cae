// Where every message enters: it is told apart from a command, stored as a run, and queued in its lane.

import type { Scope } from "../../cortex/scope.ts";
import { UserError } from "../../platform/errors.ts";
import { hash } from "../../platform/hash.ts";
import { isLaneEmpty } from "../../platform/scheduler/queue.ts";
import { roomScope, scopeForMessage, setScopeIsCurrent } from "../audience/audience.ts";
import { chargeGuestStorage, requireGuestStorage } from "../billing/guest-storage.ts";
import { countMessage } from "../billing/limits.ts";
import { requireStorage } from "../billing/storage.ts";
import { availableCommands, commandJob } from "../commands/command.ts";
import { isMeantAsCommand, splitCommand, splitMention } from "../commands/command-line.ts";
import { fillTemplate, findTemplate, isTemplateUsable } from "../commands/templates.ts";
import { findMentionedAgents, toAdHocTeamName } from "../config/teams.ts";
import {
  type Conversation,
  type ConversationAddress,
  openConversation,
  readConversation,
} from "../conversations/conversations.ts";
import type { TurnOptions } from "../conversations/options.ts";
import type { Actor } from "../interfaces/actor.ts";
import { findModel } from "../models/models.ts";
import { turnLane } from "../runs/batching.ts";
import { countOpenRuns, createRun, findRun } from "../runs/runs.ts";
import type { Question } from "../runs/tables.ts";
import { turnJob } from "../turn/turn.ts";
import { UNTRANSCRIBED } from "../turn/voice-input.ts";

/** In characters. The largest Matrix event fits. */
export const MAX_MESSAGE_LENGTH = 65_536;

const MAX_WAITING = 200;

/** Extra places for commands, so that /stop works when the inbox is full. */
const SPARE_COMMANDS = 20;

/** Commands up to this many characters are accepted when storage is full, so that /forget works. */
const SHORT_COMMAND = 500;

export interface IncomingMessage
  extends Omit<Question, "at">,
    Pick<TurnOptions, "agent" | "model" | "guest"> {
  scope: Scope;
  /** The channel has just seen who can read the conversation. A turn that starts at once then need not wait to ask. */
  scopeIsCurrent?: boolean | undefined;
  /** Overrides the conversation's lane. */
  lane?: string | undefined;
}

export interface AcceptedMessage {
  run: string;
  conversation: Conversation;
}

export type TypedMessage = Omit<IncomingMessage, "role">;
type Meaning = Partial<IncomingMessage>;

/** Takes what a person typed, on any channel. A command runs at once, and anything else is queued as a turn. */
export function receive(actor: Actor, address: ConversationAddress, message: TypedMessage): AcceptedMessage {
  return acceptMessage(actor, address, parseTypedMessage(actor, message));
}

/**
 * Stores a message and queues its turn behind the others of its conversation. The run's id comes from
 * the message's own, so a message that arrives twice is one run.
 */
export function acceptMessage(
  actor: Actor,
  address: ConversationAddress,
  { scope, scopeIsCurrent = false, lane, agent, model, guest, ...message }: IncomingMessage,
): AcceptedMessage {
  checkMessageLength(message.text);
  const { db, agenda } = actor;
  const typed = message.role !== "trigger";
  const isCommand = message.role === "command";
  const spoken = message.recording && true;
  const run = computeRunId(actor, address.channel, message.id, typed);
  const earlier = findRun(db, run);
  if (earlier) return { run, conversation: readConversation(db, earlier.conversation) };

  if (typed && countOpenRuns(db) >= MAX_WAITING + (isCommand ? SPARE_COMMANDS : 0)) {
    throw new UserError(
      "rate_limited",
      `${MAX_WAITING} messages are waiting for their answers. Send this one later.`,
    );
  }

  if (spoken && actor.handlers("voiceReceived").length === 0)
    throw new UserError("unavailable", "This Dormouse takes no voice messages.");

  return db.transaction(() => {
    // The owner's commands count against no limit, since they are how the owner stops work and frees storage.
    const counts = message.role === "user" || (isCommand && guest !== undefined);
    if (counts || (isCommand && message.text.length > SHORT_COMMAND)) requireStorage(actor);
    if (counts && guest !== undefined) requireGuestStorage(actor, guest);
    if (counts) countMessage(actor, guest === undefined ? "owner" : "guests");
    const conversation = openConversation(db, address, message.text);
    if (guest !== undefined) chargeGuestStorage(db, guest, roomScope(conversation), message.text);
    createRun(db, {
      id: run,
      conversation: conversation.key,
      scope: scopeForMessage(conversation, scope, guest),
      waiting: { ...message, ...(guest !== undefined && { untrusted: true }), at: Date.now() },
      setup: (agent ?? model ?? guest ?? spoken) === undefined ? null : { agent, model, guest, spoken },
    });
    if (spoken) actor.emit("voiceReceived", { id: run, conversation: conversation.key });
    const work = isCommand
      ? { lane: `command:${run}`, job: commandJob.name, ref: run }
      : { lane: lane ?? turnLane(conversation.key), job: turnJob.name, ref: run };
    setScopeIsCurrent(actor, run, scopeIsCurrent && !isCommand && !spoken && isLaneEmpty(db, work.lane));
    agenda.enqueue(work);
    return { run, conversation };
  });
}

export function computeRunId(actor: Actor, channel: string, message: string, typed = true): string {
  return hash("run", actor.id, channel, Number(typed), message).slice(0, 32);
}

export function checkMessageLength(text: string): void {
  const length = text.length > MAX_MESSAGE_LENGTH ? [...text].length : 0;
  if (length > MAX_MESSAGE_LENGTH) {
    throw new UserError(
      "too_large",
      `The message has ${length} characters, and the limit is ${MAX_MESSAGE_LENGTH}.`,
    );
  }
}

export function parseTypedMessage(actor: Actor, message: TypedMessage): IncomingMessage {
  if (message.recording) return { ...message, role: "user", text: message.text.trim() || UNTRANSCRIBED };
  const meaning =
    asCommand(actor, message) ?? asAgentMention(actor, message) ?? asModelMention(actor, message);
  return { ...message, role: "user", ...meaning };
}

export function isCommand(actor: Actor, message: Pick<TypedMessage, "text" | "guest">): boolean {
  const line = splitCommand(message.text);
  if (!line) return false;
  const known = availableCommands({ actor, fromOwner: message.guest === undefined }).map(({ name }) => name);
  return isMeantAsCommand(line, known);
}

function asCommand(actor: Actor, message: TypedMessage): Meaning | undefined {
  const line = splitCommand(message.text);
  if (!line || !isCommand(actor, message)) return undefined;
  const template = message.guest === undefined && findTemplate(actor, line.name);
  if (!template || !isTemplateUsable(template, line.words, message.scope === "owner"))
    return { role: "command" };
  const { agent = message.agent, model = message.model } = template;
  return { text: fillTemplate(template, line.words), agent, model };
}

/** `@agent` in the text picks who answers, unless the channel has already picked by its own mentions. */
function asAgentMention(actor: Actor, { text, guest, agent }: TypedMessage): Meaning | undefined {
  const called = (guest ?? agent) === undefined ? findMentionedAgents(actor, text) : [];
  return called.length > 0 ? { agent: toAdHocTeamName(called) } : undefined;
}

function asModelMention(actor: Actor, { text, guest }: TypedMessage): Meaning | undefined {
  const mention = guest === undefined && splitMention(text);
  if (!mention) return undefined;
  if (actor.commands.some((command) => command.takesMention?.(actor, mention.name)))
    return { role: "command" };
  const model = findModel(actor, mention.name);
  return model === undefined ? undefined : { text: mention.words, model };
}
