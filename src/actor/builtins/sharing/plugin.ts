import { z } from "zod";
import { inlineCode } from "../../../platform/markdown.ts";
import { getReplyTarget } from "../../audience/parent-turns.ts";
import { dropShare, listShares, sharedFiles } from "../../conversations/shares.ts";
import { findChannel } from "../../interfaces/channel.ts";
import type { Plugin } from "../../interfaces/plugin.ts";
import { type TurnContext, type TurnExtras, tool } from "../../interfaces/tool.ts";
import { listLinks } from "../../linking/links.ts";
import { READ_TOOL } from "../../workspace/results.ts";
import { findFile } from "../../workspace/store.ts";
import { clearCommand, clearEndpoint } from "./clear.ts";
import { describeShares, shareCommand, unshareCommand } from "./commands.ts";
import { sharingEndpoints } from "./endpoints.ts";
import { listRooms, requireRoom } from "./rooms.ts";
import { ALL, readShareLabel, requireShareable, share, unshare } from "./sharing.ts";

export const roomShare = tool({
  name: "room_share",
  description:
    "Let a room with other people read one of the user's memories or files, take that back, or list the rooms and what they have.",
  onDemand: true,
  parameters: z.object({
    action: z.enum(["list", "share", "take_back"]),
    room: z.string().max(255).optional().describe("Its name"),
    what: z
      .string()
      .max(300)
      .optional()
      .describe(`A memory's id or a file's path; to take back, also "${ALL}"`),
  }),
  effect: "write",
  surface: "action",
  repeatable: true,
  destination: (_context, { room = "" }) => ({ name: room, chosen: true }),
  visible: (_context, { action }) => action === "list",
  exposureReason({ actor: { db } }, { action, what = "" }) {
    if (action !== "share") return undefined;
    return `Everyone there could then read ${inlineCode(readShareLabel(db, requireShareable(db, what)))}.`;
  },
  async run({ actor }, { action, room: given, what }) {
    const { db } = actor;
    if (action === "list") {
      const rooms = await listRooms(actor);
      const text = rooms.map((room) => describeShares(db, room)).join("\n") || "There are no rooms.";
      // Other people name rooms.
      return { text, untrusted: true };
    }
    if (!given || !what) throw new Error("say which room, and what.");
    const room = await requireRoom(actor, given);
    if (action === "share") share(db, room, requireShareable(db, what));
    else unshare(actor, room, what);
    return action === "share" ? "Shared." : "Taken back. What was said there stays said.";
  },
});

export const sharing: Plugin = {
  name: "sharing",
  commands: [shareCommand, unshareCommand, clearCommand],
  on: {
    prepareTurn: prepareSharingTurn,
    // A later file at the same path is another, which nobody has shared.
    filesChanged({ db }) {
      for (const each of listShares(db))
        if (each.kind === "file" && !findFile(db, each.ref)) dropShare(db, each);
    },
  },
  http: { endpoints: [...sharingEndpoints, clearEndpoint] },
};

function prepareSharingTurn(context: TurnContext): TurnExtras | undefined {
  const { actor, conversation } = context;
  if (context.private) {
    const hasRooms = findChannel(actor, conversation)?.rooms !== undefined || listLinks(actor.db).length > 0;
    return hasRooms ? { tools: [roomShare] } : undefined;
  }
  const paths = sharedFiles(actor.db, getReplyTarget(context).scope);
  if (paths.length === 0) return undefined;
  const heading = `The user has shared these files with this room, and ${READ_TOOL} reads them:`;
  return { instructions: [heading, ...paths.map((path) => `- ${path}`)].join("\n") };
}
