import type { Actor } from "../../actor/interfaces/actor.ts";
import { RetryLater } from "../../platform/scheduler/agenda.ts";
import type { Audience, Outlet, Part, Transport } from "../../actor/interfaces/channel.ts";
import type { Conversation } from "../../actor/conversations/conversations.ts";
import { joinParagraphs } from "../../platform/markdown.ts";
import { editContent, fileContent, inThread, messageContent, splitMessage } from "../content.ts";
import { homeserverAs, type RoomState } from "../homeserver.ts";
import { isPrivate } from "../owner.ts";
import { defuseLinks } from "../previews.ts";
import { type Outgoing, sendEvent, sendFile } from "../wire.ts";
import { buttonsOf, legendOf } from "./buttons.ts";
import { withBangs } from "./command-prefix.ts";
import { placeOf } from "./place.ts";
import { findLine } from "./thread-log.ts";

export interface RoomAudience extends Audience {
  state: RoomState;
}

export async function askAudience(actor: Actor, conversation: Conversation): Promise<RoomAudience> {
  const { agent, room } = placeOf(conversation);
  const state = await homeserverAs(actor, agent).state(room);
  return { private: isPrivate(actor, state), state };
}

/** A handle is an event's id. */
export const transport: Transport<RoomAudience> = {
  split: splitMessage,
  reword: withBangs,
  defuseLinks,
  send: async (outlet, part) =>
    emit(outlet, { id: part.id, content: await messageContent(withLegend(part), relationOf(outlet, part)) }),
  sendFile(outlet, file) {
    const content = { ...fileContent(file), ...relationOf(outlet, file) };
    const { actor, conversation, audience } = outlet;
    return sendFile(actor, placeOf(conversation), { id: file.id, content }, file, async () => {
      const now = await askAudience(actor, conversation);
      // The outbox decides again.
      if (audience.private && !now.private) throw new RetryLater(0);
      return now.state;
    });
  },
  async edit(outlet, handle, part) {
    await emit(outlet, { id: part.id, content: await editContent(withLegend(part), handle) });
    return undefined;
  },
  retract({ actor, conversation }, handle) {
    const { agent, room } = placeOf(conversation);
    return homeserverAs(actor, agent).redact(room, handle);
  },
  async offer(outlet, handle, { id, choices }) {
    const handles: string[] = [];
    // One after the other, since clients show reactions in the order that they came.
    for (const [position, { key }] of buttonsOf(choices).entries()) {
      const content = { "m.relates_to": { rel_type: "m.annotation", event_id: handle, key } };
      handles.push(await emit(outlet, { id: `${id}.${position}`, type: "m.reaction", content }));
    }
    return handles;
  },
  typing({ env }, conversation, ms) {
    const { agent, room } = placeOf(conversation);
    return homeserverAs({ env }, agent).typing(room, ms);
  },
};

function emit({ actor, conversation, audience }: Outlet<RoomAudience>, event: Outgoing): Promise<string> {
  return sendEvent(actor, placeOf(conversation), event, audience.state);
}

/** Where a whole room is one conversation, a question in a thread is still answered in that thread. */
function relationOf({ actor, conversation }: Outlet, { question }: Pick<Part, "question">): object {
  const { room, thread } = placeOf(conversation);
  const asked = findLine(actor.db, room, question);
  return inThread(thread ?? asked?.thread ?? null, asked?.id);
}

function withLegend(part: Part): Part {
  return part.kind === "draft" ? part : { ...part, text: joinParagraphs(part.text, legendOf(part.choices)) };
}
