// A button has little room, and an app can send back any data it likes. So a button carries a hash of its command,
// and a press counts only if the message was stored with that choice.
import {
  type Actor,
  findRun,
  findSentPart,
  latestTry,
  type Run,
  readConversation,
  receive,
  stopTurn,
} from "../../actor/index.ts";
import { type Choice, readMessage } from "../../cortex/index.ts";
import { hash } from "../../platform/index.ts";
import { isOwner, toScope } from "./address.ts";
import type { Button } from "./client.ts";
import type { ChannelDefinition } from "./definition.ts";
import type { InboundEvent } from "./events.ts";

export function toButton({ label, command }: Choice): Button {
  return { label, data: toButtonData(command) };
}

/** The run whose answer a message of the bot's shows. */
export function findAnswerRun(actor: Actor, messageId: string): Run | undefined {
  const part = findSentPart(actor.db, messageId);
  const first = part && findRun(actor.db, part.slot);
  return first && latestTry(actor, first);
}

/** Returns what to show the person who pressed, if the press did nothing. */
export function pressButton(
  channel: ChannelDefinition,
  actor: Actor,
  room: string,
  { sender, messageId, data, pressId }: InboundEvent & { kind: "press" },
): string | undefined {
  const { db } = actor;
  if (!isOwner(channel, actor, sender.id)) return "Only my owner can use these buttons.";
  const run = findAnswerRun(actor, messageId);
  if (run && data === toButtonData(`/stop ${run.id}`)) {
    stopTurn(actor, run.id);
    return undefined;
  }
  const seq = findSentPart(db, messageId)?.message;
  const message = seq ? readMessage(db, seq) : undefined;
  const choice = message?.choices?.find(({ command }) => toButtonData(command) === data);
  if (!message || !choice) return "That button no longer works.";
  const question = { id: `press-${pressId}`, text: choice.command, scope: toScope(channel, room) };
  receive(actor, readConversation(db, message.conversation), question);
  return undefined;
}

function toButtonData(command: string): string {
  return hash("button", command).slice(0, 32);
}
