import type { Actor } from "../../actor/interfaces/actor.ts";
import { latestTry } from "../../actor/turn/answer-again.ts";
import { readConversation } from "../../actor/conversations/conversations.ts";
import { findAsked } from "../../actor/inbox/edits.ts";
import { stopTurn } from "../../actor/turn/end-turn.ts";
import { receive } from "../../actor/inbox/receive.ts";
import { findRun } from "../../actor/runs/runs.ts";
import { shownAs } from "../../actor/outbox/sent-parts.ts";
import { readMessage } from "../../cortex/messages/messages.ts";
import { isOwner, ownAgentName } from "../owner.ts";
import { buttonsOf, isSameKey, STOP } from "./buttons.ts";
import { CHANNEL, placeOf, scopeOf, unlessRefused } from "./place.ts";
import type { Arrival } from "./thread-log.ts";

/** A reaction that is neither a stop nor one of a message's choices needs no answer. */
export function react(actor: Actor, arrival: Arrival, target: string, key: string): void {
  if (!(isSameKey(key, STOP) && stop(actor, arrival, target))) press(actor, arrival, target, key);
}

/** It can be on the question or on the half-written answer. A guest can stop only what they asked. */
function stop(actor: Actor, { room, sender }: Arrival, target: string): boolean {
  const { db } = actor;
  const first = findRun(db, shownAs(db, target)?.slot ?? "");
  const run = first ? latestTry(actor, first) : findAsked(actor, CHANNEL, target)?.run;
  if (!run || run.ending || readConversation(db, run.conversation).room !== room) return false;
  if (isOwner(actor, sender) || run.setup?.guest === sender) stopTurn(actor, run.id);
  return true;
}

function press(actor: Actor, arrival: Arrival, target: string, key: string): void {
  const { db } = actor;
  const seq = isOwner(actor, arrival.sender) && shownAs(db, target)?.message;
  if (!seq) return;
  const { choices, conversation, scope } = readMessage(db, seq);
  const address = readConversation(db, conversation);
  const choice = buttonsOf(choices ?? []).find((button) => isSameKey(button.key, key));
  if (!choice || address.room !== arrival.room) return;
  // The command of a private message may hold private words, and an answer could repeat them.
  if (scope === "owner" && !arrival.private) return;
  const place = placeOf(address);
  unlessRefused(actor, place, arrival.id, () =>
    receive(actor, address, {
      id: arrival.id,
      text: choice.command,
      scope: scopeOf(arrival),
      agent: ownAgentName(actor, place.agent),
    }),
  );
}
