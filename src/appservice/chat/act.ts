import type { Actor } from "../../actor/interfaces/actor.ts";
import { roomScope } from "../../actor/audience/audience.ts";
import { chargeGuestStorage, hasGuestStorage } from "../../actor/billing/guest-storage.ts";
import { isHousehold, ownAgentName } from "../owner.ts";
import { expectAnswer } from "./bursts.ts";
import { edit, redact } from "./edits.ts";
import type { Meaning, Said } from "./meaning.ts";
import { CHANNEL } from "./place.ts";
import { react } from "./reactions.ts";
import { planSummary } from "./summaries.ts";
import { type Arrival, logMessage } from "./thread-log.ts";

/** A guest who is over their storage is still heard for a while, so that they can be told. */
const SLACK = 0.2;

/** Does what an opened event calls for. Doing so twice changes nothing. */
export async function act(actor: Actor, arrival: Arrival, meaning: Meaning): Promise<void> {
  if (meaning.kind === "redaction") return redact(actor, arrival, meaning.target);
  const { sender } = arrival;
  const isCounted = meaning.kind !== "reaction" && !isHousehold(actor, [sender]);
  if (isCounted && !hasGuestStorage(actor, sender, SLACK)) return;
  actor.db.transaction(() => {
    if (isCounted)
      chargeGuestStorage(
        actor.db,
        sender,
        roomScope({ channel: CHANNEL, room: arrival.room }),
        meaning.words.body,
      );
    if (meaning.kind === "message") hearMessage(actor, arrival, meaning);
    else if (meaning.kind === "edit") edit(actor, arrival, meaning.target, meaning.words);
    else react(actor, arrival, meaning.target, meaning.key);
  });
}

function hearMessage(actor: Actor, arrival: Arrival, said: Said): void {
  const isOwn = ownAgentName(actor, arrival.sender) !== undefined;
  // An agent's notice is a thread's summary, which is kept apart from its messages.
  if (isOwn && said.words.msgtype === "m.notice") return;
  const line = logMessage(actor, arrival, said);
  if (!line) return;
  expectAnswer(actor, line);
  if (isOwn) planSummary(actor, line);
}
