// Who can read a conversation, and what follows from that. It is decided here, at three moments:
//
// 1. A message is accepted: `scopeForMessage` gives the scope that is stored with it.
// 2. Its turn starts: `decideTurnScope` fixes that scope for good, and with it which memory and tools the turn has.
// 3. Anything is sent: `fetchSendTarget` asks the channel again, and `mayShow` says whether the text may go there.
//
// No answer from a channel is cached or shared. An audience that a channel cannot name counts as shared.

import type { Scope } from "../../cortex/scope.ts";
import type { Conversation, ConversationAddress } from "../conversations/conversations.ts";
import type { Actor } from "../interfaces/actor.ts";
import { type Audience, findChannel, type SendTarget, Undeliverable } from "../interfaces/channel.ts";
import { findRunKind } from "../interfaces/run-kind.ts";
import type { Run } from "../runs/runs.ts";

/** The runs that may start without waiting for their channel. Not stored, so a turn always waits after a crash. */
const runsWithCurrentScope = new WeakMap<Actor, Set<string>>();

export interface TurnScope {
  scope: Scope;
  /** False if others can read the conversation now. */
  isPrivate: boolean;
  /** For a turn that did not wait for its channel: resolves to the channel's answer in place of `isPrivate`. */
  confirm?(): Promise<boolean>;
}

export function roomScope({ channel, room }: Omit<ConversationAddress, "name">): Scope {
  return `room:${channel}:${room}`;
}

/** A guest's message is never private, whoever else is in the room. */
export function scopeForMessage(
  address: ConversationAddress,
  scope: Scope,
  guest: string | undefined,
): Scope {
  return guest === undefined ? scope : roomScope(address);
}

/** Call it with true only if the channel has just seen the audience, and the run waits for nothing. */
export function setScopeIsCurrent(actor: Actor, run: string, isCurrent: boolean): void {
  if (isCurrent) runsWithCurrentScope.getOrInsert(actor, new Set()).add(run);
  else runsWithCurrentScope.get(actor)?.delete(run);
}

/**
 * A run whose scope is current starts on it, and the channel is asked alongside the model. Any other run waits for the
 * channel. The owner's message to a shared room becomes private if the others have left by then.
 */
export async function decideTurnScope(
  actor: Actor,
  conversation: Conversation,
  run: Run,
): Promise<TurnScope> {
  if (runsWithCurrentScope.get(actor)?.delete(run.id)) {
    return {
      scope: run.scope,
      isPrivate: run.scope === "owner",
      // If the channel is down, the turn goes on. Nothing can be sent until the channel answers.
      confirm: () => isAudiencePrivate(actor, conversation).catch(() => true),
    };
  }
  const isPrivate = await isAudiencePrivate(actor, conversation);
  return { scope: isPrivate && run.setup?.guest === undefined ? "owner" : run.scope, isPrivate };
}

/** Whether a started turn or command may use the owner's memory, files and secrets. */
export function isPrivateRun({ scope, setup }: Run): boolean {
  return scope === "owner" && setup?.guest === undefined;
}

/** A transport needs one of these for every send, so nothing can be sent without asking who reads it. */
export async function fetchSendTarget(actor: Actor, conversation: Conversation): Promise<SendTarget> {
  return { actor, conversation, audience: await fetchAudience(actor, conversation) };
}

/** What was written with the owner's data goes only to a private conversation. */
export function mayShow(scope: Scope, isPrivate: boolean): boolean {
  return scope !== "owner" || isPrivate;
}

/** Throws while the channel is down. */
export async function isAudiencePrivate(actor: Actor, conversation: Conversation): Promise<boolean> {
  try {
    return (await fetchAudience(actor, conversation)).private;
  } catch (error) {
    if (error instanceof Undeliverable) return false;
    throw error;
  }
}

export function fetchAudience(actor: Actor, conversation: Conversation): Promise<Audience> {
  const kind = findRunKind(actor, conversation);
  if (kind) return Promise.resolve({ private: kind.private });
  const channel = findChannel(actor, conversation);
  if (!channel) throw new Error(`No channel is named "${conversation.channel}".`);
  return channel.audience(actor, conversation);
}
