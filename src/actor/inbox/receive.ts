import type { Actor } from "../interfaces/actor.ts";
import { commandsFor } from "../commands/command.ts";
import { isMeantAsCommand, splitCommand, splitMention } from "../commands/command-line.ts";
import type { Address } from "../conversations/conversations.ts";
import { type Accepted, accept, type Incoming } from "./inbox.ts";
import { findModel } from "../models/models.ts";
import { UNHEARD } from "../turn/voice-input.ts";
import { namedIn, together } from "../config/teams.ts";
import { fillTemplate, findTemplate, isUsable } from "../commands/templates.ts";

export type Typed = Omit<Incoming, "role">;

/** Takes what a person typed, on any channel. It becomes a command, which waits for nothing, or a turn. */
export function receive(actor: Actor, address: Address, message: Typed): Accepted {
  return accept(actor, address, interpret(actor, message));
}

export function interpret(actor: Actor, message: Typed): Incoming {
  if (message.recording) return { ...message, role: "user", text: message.text.trim() || UNHEARD };
  const meaning = asCommand(actor, message) ?? asCall(actor, message) ?? asMention(actor, message);
  return { ...message, role: "user", ...meaning };
}

export function isCommand(actor: Actor, message: Pick<Typed, "text" | "guest">): boolean {
  const line = splitCommand(message.text);
  if (!line) return false;
  const known = commandsFor({ actor, fromOwner: message.guest === undefined }).map(({ name }) => name);
  return isMeantAsCommand(line, known);
}

function asCommand(actor: Actor, message: Typed): Partial<Incoming> | undefined {
  const line = splitCommand(message.text);
  if (!line || !isCommand(actor, message)) return undefined;
  const template = message.guest === undefined && findTemplate(actor, line.name);
  if (!template || !isUsable(template, line.words, message.scope === "owner")) return { role: "command" };
  const { agent = message.agent, model = message.model } = template;
  return { text: fillTemplate(template, line.words), agent, model };
}

/** A channel that has mentions of its own has chosen the agent already. */
function asCall(actor: Actor, { text, guest, agent }: Typed): Partial<Incoming> | undefined {
  const called = (guest ?? agent) === undefined ? namedIn(actor, text) : [];
  return called.length > 0 ? { agent: together(called) } : undefined;
}

function asMention(actor: Actor, { text, guest }: Typed): Partial<Incoming> | undefined {
  const mention = guest === undefined && splitMention(text);
  if (!mention) return undefined;
  if (actor.commands.some((command) => command.takesMention?.(actor, mention.name)))
    return { role: "command" };
  const model = findModel(actor, mention.name);
  return model === undefined ? undefined : { text: mention.words, model };
}
