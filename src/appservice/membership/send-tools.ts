import { z } from "zod";
import {
  type Actor,
  configuredRooms,
  fetchAudience,
  listLinks,
  losesEncryption,
  openConversation,
  readableFile,
  roomScope,
  type TurnContext,
  type TurnExtras,
  tool,
} from "../../actor/index.ts";
import { getHomeConversation, sendAndWait } from "../../channels/kit/index.ts";
import { inlineCode, parseFilePath } from "../../platform/index.ts";
import { findJoinedRoom, isPrivateRoom, type JoinedRoom } from "../chat/joined-rooms.ts";
import { MATRIX_CHANNEL, type MatrixPlace, toMatrixAddress, toMatrixPlace } from "../chat/place.ts";
import { areOwnersUsers, getAgentUserId } from "../owner.ts";
import { roomDirectory } from "../provisioning/directory.ts";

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
      if (!room?.agents.includes(getAgentUserId(actor, context.agent.name))) return [];
      return `- ${id} ${JSON.stringify(names)}: read by ${describeReaders(actor, room)}`;
    });
    // Untrusted, since other people can set a room's name.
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
  destination: (context, { room }) => ({ name: resolveTarget(context, room).room.id, chosen: true }),
  exposureReason(context, input) {
    const { actor } = context;
    const { place, room } = resolveTarget(context, input.room);
    if (!isPrivateRoom(actor, room))
      return `That room is read by ${inlineCode(describeReaders(actor, room))}.`;
    const here = findCurrentPlace(context);
    const isExposed = here && losesEncryption(actor, toMatrixAddress(here), toMatrixAddress(place));
    return isExposed ? "This room is encrypted, and that one is not." : undefined;
  },
  async run(context, { text, file, ...input }) {
    const { actor } = context;
    const { place, room } = resolveTarget(context, input.room);
    const address = toMatrixAddress(place);
    // Decided before any await, so that it uses the same members as the approval check did.
    const scope = context.private && isPrivateRoom(actor, room) ? "owner" : roomScope(address);
    const attachments = file ? [readableFile(context, parseFilePath(file)).path] : [];
    const conversation = openConversation(actor.db, address, text || "Files");
    if (scope === "owner" && !(await fetchAudience(actor, conversation)).private)
      throw new Error("others can read that room now, so nothing was sent.");
    context.signal.throwIfAborted();

    const service = { label: "the homeserver", advice: "You may not post in that room." };
    return sendAndWait(context, address, { text, attachments, scope }, service);
  },
});

export function prepareMatrixTurn(context: TurnContext): TurnExtras | undefined {
  const isLinked = listLinks(context.actor.db).some(({ channel }) => channel === MATRIX_CHANNEL);
  return findCurrentPlace(context) || (isLinked && context.private)
    ? { tools: [matrixSend, matrixRooms] }
    : undefined;
}

/** A shared turn must not learn even whether another room exists. */
function resolveTarget(context: TurnContext, given?: string): { place: MatrixPlace; room: JoinedRoom } {
  const { actor } = context;
  const here = findCurrentPlace(context);
  const configured = context.private ? configuredRooms(actor).find(({ key }) => key === given) : undefined;
  const id = configured?.id ?? (given || here?.room);
  if (!id) throw new Error("room: this conversation is not on Matrix, so name one from matrix_rooms.");
  if (!context.private && id !== here?.room)
    throw new Error("from a shared room you can send only to that room.");
  const place =
    here?.room === id ? here : { agent: getAgentUserId(actor, context.agent.name), room: id, thread: null };
  const room = findJoinedRoom(actor.db, id);
  if (!room?.agents.includes(place.agent))
    throw new Error(`you are not in the room ${id}. matrix_rooms lists yours.`);
  return { place, room };
}

/** The Matrix room and thread that get this turn's reply, if it goes to Matrix. */
function findCurrentPlace(context: TurnContext): MatrixPlace | undefined {
  const home = getHomeConversation(context);
  return home.channel === MATRIX_CHANNEL ? toMatrixPlace(home) : undefined;
}

function describeReaders(actor: Actor, { users, worldReadable }: JoinedRoom): string {
  if (worldReadable) return "anyone";
  const others = users.filter((user) => !areOwnersUsers(actor, [user]));
  const more = others.length - READERS_NAMED;
  return (
    others.slice(0, READERS_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "") || "the user alone"
  );
}
