import type { Channel } from "../actor/interfaces/channel.ts";
import { validSettings } from "../platform/settings.ts";
import type { Operation } from "../actor/interfaces/rpc.ts";
import type { Plugin } from "../actor/interfaces/plugin.ts";
import { findJoinedRoom, isEncrypted, ownAgentsIn } from "./chat/joined-rooms.ts";
import { addressOf, CHANNEL, notify, placeOf } from "./chat/place.ts";
import { askAudience, type RoomAudience, transport } from "./chat/transport.ts";
import { homeserverProbe } from "./check.ts";
import { roomDirectory } from "./household/directory.ts";
import { privateChats } from "./household/private-chats.ts";
import { matrixSettings } from "./settings.ts";
import { frontDoor } from "./users.ts";
import { downloadFile } from "./wire.ts";

const channel: Channel<RoomAudience> = {
  name: CHANNEL,
  description:
    "This chat is on Matrix, where commands begin with ! instead of /. Markdown renders, but no images or HTML, and tables poorly on phones.",
  audience: askAudience,
  transport,
  rooms: roomDirectory,
  privateChats,
  isEncrypted,
  alongside(actor, address) {
    const place = placeOf(address);
    return ownAgentsIn(actor, findJoinedRoom(actor.db, place.room))
      .filter((agent) => agent !== place.agent)
      .map((agent) => addressOf({ ...place, agent }));
  },
  isInSight: (address, from) => [null, placeOf(address).thread].includes(placeOf(from).thread),
  download: (actor, conversation, source, maxBytes) =>
    downloadFile(actor, placeOf(conversation), source, maxBytes),
  gathers: true,
  approves: true,
};

/** For rooms that hide or encrypt what was said before a newcomer came. Sent twice with one id, it shows once. */
export const askToRepeat: Operation<{ agent: string; room: string; id: string }, void> = {
  name: "matrix.ask-again",
  run(actor, { agent, room, id }) {
    const text =
      "Hello! I cannot read what was said here before I joined. If you wrote to me already, please send it again.";
    notify(actor, { agent, room, thread: null }, id, text);
  },
};

export const matrix: Plugin = {
name: "matrix",
channels: [channel],
rpcs: [askToRepeat],
health: { settings: [matrixSettings],
probes: [homeserverProbe] },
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
  } },
};
