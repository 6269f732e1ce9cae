import { type Actor, chargeGuestStorage, hasGuestStorage, roomScope } from "../../../actor/index.ts";
import { areOwnersUsers, ownAgentName } from "../../owner.ts";
import { MATRIX_CHANNEL } from "../place.ts";
import { scheduleSummary } from "../threads/summaries.ts";
import { type EventMeta, logMessage } from "../threads/thread-log.ts";
import { debounceLine } from "./debounce.ts";
import { applyMatrixEdit, applyRedaction } from "./edits.ts";
import type { MatrixMessage, ParsedEvent } from "./parse-event.ts";
import { handleReaction } from "./reactions.ts";

/** A guest may exceed their storage by this share, so that they can still be told that it is full. */
const SLACK = 0.2;

/** Acts on a decrypted event. Handling the same event twice changes nothing. */
export async function handleEvent(actor: Actor, arrival: EventMeta, meaning: ParsedEvent): Promise<void> {
  if (meaning.kind === "redaction") return applyRedaction(actor, arrival, meaning.target);
  const { sender, room } = arrival;
  const isCounted = meaning.kind !== "reaction" && !areOwnersUsers(actor, [sender]);
  if (isCounted && !hasGuestStorage(actor, sender, SLACK)) return;
  actor.db.transaction(() => {
    const scope = roomScope({ channel: MATRIX_CHANNEL, room });
    if (isCounted) chargeGuestStorage(actor.db, sender, scope, meaning.words.body);
    if (meaning.kind === "message") ingestMessage(actor, arrival, meaning);
    else if (meaning.kind === "edit") applyMatrixEdit(actor, arrival, meaning.target, meaning.words);
    else handleReaction(actor, arrival, meaning.target, meaning.key);
  });
}

function ingestMessage(actor: Actor, arrival: EventMeta, said: MatrixMessage): void {
  const isOwn = ownAgentName(actor, arrival.sender) !== undefined;
  // An agent's notice is a thread's summary, which is kept apart from its messages.
  if (isOwn && said.words.msgtype === "m.notice") return;
  const line = logMessage(actor, arrival, said);
  if (!line) return;
  debounceLine(actor, line);
  if (isOwn) scheduleSummary(actor, line);
}
