import { availableCommands } from "../commands/command.ts";
import { isMeantAsCommand, splitCommand, splitMention } from "../commands/command-line.ts";
import { fillTemplate, findTemplate, isTemplateUsable } from "../commands/templates.ts";
import { findMentionedAgents, toAdHocTeamName } from "../config/teams.ts";
import type { ConversationAddress } from "../conversations/conversations.ts";
import type { Actor } from "../interfaces/actor.ts";
import { findModel } from "../models/models.ts";
import { UNTRANSCRIBED } from "../turn/voice-input.ts";
import { type AcceptedMessage, acceptMessage, type IncomingMessage } from "./inbox.ts";

export type TypedMessage = Omit<IncomingMessage, "role">;

/** Takes what a person typed, on any channel. It becomes a command, which waits for nothing, or a turn. */
export function receive(actor: Actor, address: ConversationAddress, message: TypedMessage): AcceptedMessage {
  return acceptMessage(actor, address, parseTypedMessage(actor, message));
}

export function parseTypedMessage(actor: Actor, message: TypedMessage): IncomingMessage {
  if (message.recording) return { ...message, role: "user", text: message.text.trim() || UNTRANSCRIBED };
  const meaning = asCommand(actor, message) ?? asCall(actor, message) ?? asMention(actor, message);
  return { ...message, role: "user", ...meaning };
}

export function isCommand(actor: Actor, message: Pick<TypedMessage, "text" | "guest">): boolean {
  const line = splitCommand(message.text);
  if (!line) return false;
  const known = availableCommands({ actor, fromOwner: message.guest === undefined }).map(({ name }) => name);
  return isMeantAsCommand(line, known);
}

function asCommand(actor: Actor, message: TypedMessage): Partial<IncomingMessage> | undefined {
  const line = splitCommand(message.text);
  if (!line || !isCommand(actor, message)) return undefined;
  const template = message.guest === undefined && findTemplate(actor, line.name);
  if (!template || !isTemplateUsable(template, line.words, message.scope === "owner"))
    return { role: "command" };
  const { agent = message.agent, model = message.model } = template;
  return { text: fillTemplate(template, line.words), agent, model };
}

/** A channel that has mentions of its own has chosen the agent already. */
function asCall(actor: Actor, { text, guest, agent }: TypedMessage): Partial<IncomingMessage> | undefined {
  const called = (guest ?? agent) === undefined ? findMentionedAgents(actor, text) : [];
  return called.length > 0 ? { agent: toAdHocTeamName(called) } : undefined;
}

function asMention(actor: Actor, { text, guest }: TypedMessage): Partial<IncomingMessage> | undefined {
  const mention = guest === undefined && splitMention(text);
  if (!mention) return undefined;
  if (actor.commands.some((command) => command.takesMention?.(actor, mention.name)))
    return { role: "command" };
  const model = findModel(actor, mention.name);
  return model === undefined ? undefined : { text: mention.words, model };
}
