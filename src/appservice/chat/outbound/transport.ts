import type {
  Actor,
  Audience,
  Conversation,
  MessagePart,
  SendTarget,
  Transport,
} from "../../../actor/index.ts";
import { joinParagraphs, RetryLater } from "../../../platform/index.ts";
import { editContent, fileContent, inThread, messageContent, splitMessage } from "../../content.ts";
import { homeserverAs, type RoomState } from "../../homeserver.ts";
import { isPrivateState } from "../../owner.ts";
import { defuseLinks } from "../../previews.ts";
import { type OutgoingEvent, sendEvent, sendMatrixFile } from "../../wire.ts";
import { toMatrixPlace } from "../place.ts";
import { findLine } from "../threads/thread-log.ts";
import { formatLegend, toButtons } from "./buttons.ts";
import { withBangPrefix } from "./command-prefix.ts";

export interface RoomAudience extends Audience {
  state: RoomState;
}

export async function fetchRoomAudience(actor: Actor, conversation: Conversation): Promise<RoomAudience> {
  const { agent, room } = toMatrixPlace(conversation);
  const state = await homeserverAs(actor, agent).state(room);
  return { private: isPrivateState(actor, state), state };
}

/** A handle is an event's id. */
export const transport: Transport<RoomAudience> = {
  split: splitMessage,
  reword: withBangPrefix,
  defuseLinks,
  async send(target, part) {
    const content = await messageContent(withLegend(part), buildRelation(target, part.question));
    return emit(target, { id: part.id, content });
  },
  sendFile(target, file) {
    const content = { ...fileContent(file), ...buildRelation(target, file.question) };
    const { actor, conversation, audience } = target;
    return sendMatrixFile(actor, toMatrixPlace(conversation), { id: file.id, content }, file, async () => {
      const now = await fetchRoomAudience(actor, conversation);
      // The room is no longer private, so the outbox must check the audience again.
      if (audience.private && !now.private) throw new RetryLater(0);
      return now.state;
    });
  },
  async edit(target, handle, part) {
    await emit(target, { id: part.id, content: await editContent(withLegend(part), handle) });
    return undefined;
  },
  retract({ actor, conversation }, handle) {
    const { agent, room } = toMatrixPlace(conversation);
    return homeserverAs(actor, agent).redact(room, handle);
  },
  async sendButtons(target, handle, { id, choices }) {
    const handles: string[] = [];
    // One after the other, since clients show reactions in the order that they came.
    for (const [position, { key }] of toButtons(choices).entries()) {
      const content = { "m.relates_to": { rel_type: "m.annotation", event_id: handle, key } };
      handles.push(await emit(target, { id: `${id}.${position}`, type: "m.reaction", content }));
    }
    return handles;
  },
  typing({ env }, conversation, ms) {
    const { agent, room } = toMatrixPlace(conversation);
    return homeserverAs({ env }, agent).typing(room, ms);
  },
};

function emit(target: SendTarget<RoomAudience>, event: OutgoingEvent): Promise<string> {
  const { actor, conversation, audience } = target;
  return sendEvent(actor, toMatrixPlace(conversation), event, audience.state);
}

/** Where a whole room is one conversation, a question in a thread is still answered in that thread. */
function buildRelation({ actor, conversation }: SendTarget, question: string | null): object {
  const { room, thread } = toMatrixPlace(conversation);
  const asked = findLine(actor.db, room, question);
  return inThread(thread ?? asked?.thread ?? null, asked?.id);
}

function withLegend(part: MessagePart): MessagePart {
  if (part.kind === "draft") return part;
  return { ...part, text: joinParagraphs(part.text, formatLegend(part.choices)) };
}
