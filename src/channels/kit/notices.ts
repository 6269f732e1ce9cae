import {
  type Actor,
  type ConversationAddress,
  openConversation,
  post,
  roomScope,
} from "../../actor/index.ts";
import { rateLimit, UserError } from "../../platform/index.ts";

const mayTellGuest = rateLimit(1 / 20, 3);

/** Says something of Dormouse's own that anyone in the room may read. Sent twice with one id, it shows once. */
export function postNotice(
  actor: Actor,
  address: ConversationAddress,
  { id, text, replyTo }: { id: string; text: string; replyTo?: string | undefined },
): void {
  const conversation = openConversation(actor.db, address, text).key;
  const scope = roomScope(address);
  post(actor, { id, role: "notice", text, conversation, scope, run: null }, { about: replyTo });
}

interface Sender {
  address: ConversationAddress;
  /** Of the message that asked. */
  id: string;
  replyTo?: string;
  /** With this, only a few errors a minute are told. */
  guest?: string | undefined;
}

/** Does what a message asks for. If that throws a UserError, its text is posted in the chat. */
export function tellUserError<Result>(
  actor: Actor,
  { address, id, replyTo, guest }: Sender,
  act: () => Result,
): Result | undefined {
  try {
    return act();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    if (!guest || mayTellGuest(actor.db))
      postNotice(actor, address, { id: `refused-${id}`, text: error.message, replyTo });
    return undefined;
  }
}
