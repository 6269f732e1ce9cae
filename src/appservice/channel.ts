import type { Channel, Plugin, Rpc } from "../actor/index.ts";
import { validSettings } from "../platform/index.ts";
import { findJoinedRoom, isEncrypted, ownAgentsIn } from "./chat/joined-rooms.ts";
import { fetchRoomAudience, type RoomAudience, transport } from "./chat/outbound/transport.ts";
import { MATRIX_CHANNEL, notify, toMatrixAddress, toMatrixPlace } from "./chat/place.ts";
import { homeserverProbe } from "./check.ts";
import { roomDirectory } from "./provisioning/directory.ts";
import { privateChats } from "./provisioning/private-chats.ts";
import { matrixSettings } from "./settings.ts";
import { frontDoor } from "./users.ts";
import { downloadFile } from "./wire.ts";

const matrixChannel: Channel<RoomAudience> = {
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

/** For rooms that hide or encrypt what was said before a newcomer came. Sent twice with one id, it shows once. */
export const askToRepeat: Rpc<{ agent: string; room: string; id: string }, void> = {
  name: "matrix.ask-again",
  run(actor, { agent, room, id }) {
    const text =
      "Hello! I cannot read what was said here before I joined. If you wrote to me already, please send it again.";
    notify(actor, { agent, room, thread: null }, id, text);
  },
};

export const matrix: Plugin = {
  name: "matrix",
  channels: [matrixChannel],
  rpcs: [askToRepeat],
  health: { settings: [matrixSettings], probes: [homeserverProbe] },
  on: {
    features({ env }) {
      const settings = validSettings(matrixSettings, env);
      return [
        {
          name: "Matrix",
          on: settings !== undefined,
          address: settings && `invite ${frontDoor(settings)}`,
          guides: ["matrix-chat", "linking", "encryption", "thread-exports"],
          note: privateChats.howToLink(env) ?? "There is nobody to invite.",
        },
      ];
    },
  },
};
