import {
  type Actor,
  findAskedTurn,
  findSentPart,
  readConversation,
  receive,
  stopTurn,
} from "../../../actor/index.ts";
import { findAnswerRun, tellUserError } from "../../../channels/kit/index.ts";
import { readMessage } from "../../../cortex/index.ts";
import { isMatrixOwner, ownAgentName } from "../../owner.ts";
import { isSameKey, STOP, toButtons } from "../outbound/buttons.ts";
import { MATRIX_CHANNEL, toMatrixPlace, toMatrixScope } from "../place.ts";
import type { EventMeta } from "../threads/thread-log.ts";

/** A reaction that is neither a stop nor one of a message's choices needs no answer. */
export function handleReaction(actor: Actor, arrival: EventMeta, target: string, key: string): void {
  if (!(isSameKey(key, STOP) && stop(actor, arrival, target))) press(actor, arrival, target, key);
}

/** The stop reaction can be on the question or on the draft answer. A guest can stop only their own turn. */
function stop(actor: Actor, { room, sender }: EventMeta, target: string): boolean {
  const { db } = actor;
  const run = findAnswerRun(actor, target) ?? findAskedTurn(actor, MATRIX_CHANNEL, target)?.run;
  if (!run || run.ending || readConversation(db, run.conversation).room !== room) return false;
  if (isMatrixOwner(actor, sender) || run.setup?.guest === sender) stopTurn(actor, run.id);
  return true;
}

function press(actor: Actor, arrival: EventMeta, target: string, key: string): void {
  const { db } = actor;
  const seq = isMatrixOwner(actor, arrival.sender) && findSentPart(db, target)?.message;
  if (!seq) return;
  const { choices, conversation, scope } = readMessage(db, seq);
  const address = readConversation(db, conversation);
  const choice = toButtons(choices ?? []).find((button) => isSameKey(button.key, key));
  if (!choice || address.room !== arrival.room) return;
  // A private message's command may contain private text, which an answer in a shared room could repeat.
  if (scope === "owner" && !arrival.private) return;
  tellUserError(actor, { address, id: arrival.id }, () =>
    receive(actor, address, {
      id: arrival.id,
      text: choice.command,
      scope: toMatrixScope(arrival),
      agent: ownAgentName(actor, toMatrixPlace(address).agent),
    }),
  );
}
