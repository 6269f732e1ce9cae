import { z } from "zod";
import type { Actor } from "../../actor/interfaces/actor.ts";
import { audienceOf, losesEncryption, roomScope } from "../../actor/audience/audience.ts";
import { literal } from "../../platform/markdown.ts";
import { openConversation, readConversation } from "../../actor/conversations/conversations.ts";
import { listLinks } from "../../actor/linking/links.ts";
import { fateOf, post } from "../../actor/outbox/outbox.ts";
import { type Equipment, type TurnContext, tool } from "../../actor/interfaces/tool.ts";
import { configuredRooms } from "../../actor/config/rooms.ts";
import { readableFile } from "../../actor/workspace/access.ts";
import { pathOf } from "../../platform/file-path.ts";
import { findJoinedRoom, isPrivateRoom, type JoinedRoom } from "../chat/joined-rooms.ts";
import { addressOf, CHANNEL, type Place, placeOf } from "../chat/place.ts";
import { roomDirectory } from "../household/directory.ts";
import { isHousehold } from "../owner.ts";
import { requireMatrix } from "../settings.ts";
import { agentOf } from "../users.ts";

const READERS_NAMED = 5;

export const matrixRooms = tool({
  name: "matrix_rooms",
  description: "List the Matrix rooms that you can send to.",
  onDemand: true,
  parameters: z.object({}),
  effect: "read",
  surface: "search",
  async run(context) {
    const { actor } = context;
    const lines = (await roomDirectory(actor)).flatMap(({ id, names }) => {
      const room = findJoinedRoom(actor.db, id);
      if (!room?.agents.includes(senderOf(context))) return [];
      return `- ${id} ${JSON.stringify(names)}: read by ${readersOf(actor, room)}`;
    });
    // Others can name a room.
    return { text: lines.join("\n") || "You are in no room.", untrusted: lines.length > 0 };
  },
});

export const matrixSend = tool({
  name: "matrix_send",
  description: "Send a file, or a message apart from your answer, to a Matrix room that you are in.",
  parameters: z
    .object({
      room: z.string().max(255).optional().describe("Its id. This conversation if left out"),
      text: z.string().trim().max(60_000).default(""),
      file: z.string().optional().describe("A path"),
    })
    .refine(({ text, file }) => text !== "" || !!file, "give text, a file or both"),
  effect: "write",
  visible: () => true,
  surface: "action",
  shared: true,
  destination: (context, { room }) => ({ name: targetOf(context, room).room.id, chosen: true }),
  publishes(context, input) {
    const { actor } = context;
    const { place, room } = targetOf(context, input.room);
    if (!isPrivateRoom(actor, room)) return `That room is read by ${literal(readersOf(actor, room))}.`;
    const here = hereOf(context);
    const isExposed = here && losesEncryption(actor, addressOf(here), addressOf(place));
    return isExposed ? "This room is encrypted, and that one is not." : undefined;
  },
  async run(context, { text, file, ...input }) {
    const { actor } = context;
    const { place, room } = targetOf(context, input.room);
    const address = addressOf(place);
    // Settled before anything is awaited, so from the same members as the need for approval.
    const scope = context.private && isPrivateRoom(actor, room) ? "owner" : roomScope(address);
    const attachments = file ? [readableFile(context, pathOf(file)).path] : [];
    const conversation = openConversation(actor.db, address, text || "Files");
    if (scope === "owner" && !(await audienceOf(actor, conversation)).private)
      throw new Error("others can read that room now, so nothing was sent.");
    context.signal.throwIfAborted();

    const id = crypto.randomUUID();
    const message = { id, text, attachments, scope, run: null, untrusted: context.tainted() } as const;
    actor.db.transaction(() =>
      post(actor, { ...message, role: "assistant", conversation: conversation.key }),
    );
    return outcomeOf(actor, id);
  },
});

export function equip(context: TurnContext): Equipment | undefined {
  const isLinked = listLinks(context.actor.db).some(({ channel }) => channel === CHANNEL);
  return hereOf(context) || (isLinked && context.private) ? { tools: [matrixSend, matrixRooms] } : undefined;
}

/** A shared turn must not learn even whether another room exists. */
function targetOf(context: TurnContext, given: string | undefined): { place: Place; room: JoinedRoom } {
  const { actor } = context;
  const here = hereOf(context);
  const configured = context.private ? configuredRooms(actor).find(({ key }) => key === given) : undefined;
  const id = configured?.id ?? (given || here?.room);
  if (!id) throw new Error("room: this conversation is not on Matrix, so name one from matrix_rooms.");
  if (!context.private && id !== here?.room)
    throw new Error("from a shared room you can send only to that room.");
  const place = here?.room === id ? here : { agent: senderOf(context), room: id, thread: null };
  const room = findJoinedRoom(actor.db, id);
  if (!room?.agents.includes(place.agent))
    throw new Error(`you are not in the room ${id}. matrix_rooms lists yours.`);
  return { place, room };
}

/** Where on Matrix the user sees what comes of this turn, if it is there. */
function hereOf({ actor, conversation }: TurnContext): Place | undefined {
  const key = conversation.setup?.home?.conversation;
  const home = key ? readConversation(actor.db, key) : conversation;
  return home.channel === CHANNEL ? placeOf(home) : undefined;
}

function senderOf({ actor, agent }: TurnContext): string {
  return agentOf(requireMatrix(actor.env), actor.account, agent.name);
}

function readersOf(actor: Actor, { users, worldReadable }: JoinedRoom): string {
  if (worldReadable) return "anyone";
  const others = users.filter((user) => !isHousehold(actor, [user]));
  const more = others.length - READERS_NAMED;
  return (
    others.slice(0, READERS_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "") || "the user alone"
  );
}

async function outcomeOf({ db }: Actor, id: string): Promise<string> {
  const fate = await fateOf(db, id);
  if (fate === "refused") throw new Error("the homeserver refused it. You may not post in that room.");
  return fate === "sent"
    ? "Sent."
    : "Not out yet. It is queued, and goes as soon as the homeserver takes it.";
}
