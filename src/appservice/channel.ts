import type { Channel, Rpc } from "../actor/index.ts";
import { postNotice } from "../channels/kit/index.ts";
import { findJoinedRoom, isEncrypted, ownAgentsIn } from "./chat/joined-rooms.ts";
import { fetchRoomAudience, type RoomAudience, transport } from "./chat/outbound/transport.ts";
import { MATRIX_CHANNEL, toMatrixAddress, toMatrixPlace } from "./chat/place.ts";
import { privateChats, roomDirectory } from "./provisioning/directory.ts";
import { downloadFile } from "./wire.ts";

export const matrixChannel: Channel<RoomAudience> = {
  name: MATRIX_CHANNEL,
  description:
    "This chat is on Matrix, where commands begin with ! instead of /. Markdown renders, but no images or HTML, and tables poorly on phones.",
  ids: {
    user: { pattern: /^(\*|@[^\s:]+):\S{1,250}$/, description: 'a Matrix user id, "*:" and a server' },
    room: { pattern: /^!\S{1,254}$/, description: "a Matrix room id, which starts with !" },
    toWildcard: (user) => (user.startsWith("@") ? `*${user.slice(user.indexOf(":"))}` : undefined),
  },
  audience: fetchRoomAudience,
  transport,
  rooms: roomDirectory,
  privateChats,
  isEncrypted,
  siblingAddresses(actor, address) {
    const place = toMatrixPlace(address);
    return ownAgentsIn(actor, findJoinedRoom(actor.db, place.room))
      .filter((agent) => agent !== place.agent)
      .map((agent) => toMatrixAddress({ ...place, agent }));
  },
  isVisibleFrom: (address, from) =>
    [null, toMatrixPlace(address).thread].includes(toMatrixPlace(from).thread),
  download: (actor, conversation, source, maxBytes) =>
    downloadFile(actor, toMatrixPlace(conversation), source, maxBytes),
  batches: true,
  approves: true,
};

/** Asks people to repeat what a newly joined agent cannot read. Calls with the same id post one notice. */
export const askToRepeat: Rpc<{ agent: string; room: string; id: string }, void> = {
  name: "matrix.ask-again",
  run(actor, { agent, room, id }) {
    const text =
      "Hello! I cannot read what was said here before I joined. If you wrote to me already, please send it again.";
    postNotice(actor, toMatrixAddress({ agent, room, thread: null }), { id, text });
  },
};
