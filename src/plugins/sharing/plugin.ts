import { z } from "zod";
import { literal } from "../../platform/markdown.ts";
import { homeOf } from "../../actor/audience/parent-turns.ts";
import { listLinks } from "../../actor/linking/links.ts";
import { type Equipment, type TurnContext, tool } from "../../actor/interfaces/tool.ts";
import type { Plugin } from "../../actor/interfaces/plugin.ts";
import { dropShare, listShares, sharedFiles } from "../../actor/conversations/shares.ts";
import { READ_TOOL } from "../../actor/workspace/results.ts";
import { findFile } from "../../actor/workspace/store.ts";
import { clearCommand, clearEndpoint } from "./clear.ts";
import { describe, shareCommand, unshareCommand } from "./commands.ts";
import { endpoints } from "./endpoints.ts";
import { listRooms, requireRoom } from "./rooms.ts";
import { ALL, requireThing, share, takeBack, wordsOf } from "./sharing.ts";
import { findChannel } from "../../actor/interfaces/channel.ts";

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
  publishes({ actor: { db } }, { action, what = "" }) {
    if (action !== "share") return undefined;
    return `Everyone there could then read ${literal(wordsOf(db, requireThing(db, what)))}.`;
  },
  async run({ actor }, { action, room: given, what }) {
    const { db } = actor;
    if (action === "list") {
      const rooms = await listRooms(actor);
      // Other people name rooms.
      return {
        text: rooms.map((room) => describe(db, room)).join("\n") || "There are no rooms.",
        untrusted: true,
      };
    }
    if (!given || !what) throw new Error("say which room, and what.");
    const room = await requireRoom(actor, given);
    if (action === "share") share(db, room, requireThing(db, what));
    else takeBack(actor, room, what);
    return action === "share" ? "Shared." : "Taken back. What was said there stays said.";
  },
});


export const sharing: Plugin = {
name: "sharing",
commands: [shareCommand, unshareCommand, clearCommand],
on: {
prepareTurn: equip,
// A later file at the same path is another, which nobody has shared.
filesChanged({ db }) {
    for (const each of listShares(db))
      if (each.kind === "file" && !findFile(db, each.ref)) dropShare(db, each);
  } },
http: { endpoints: [...endpoints, clearEndpoint] },
};

function equip(context: TurnContext): Equipment | undefined {
  const { actor, conversation } = context;
  if (context.private) {
    const hasRooms = findChannel(actor, conversation)?.rooms !== undefined || listLinks(actor.db).length > 0;
    return hasRooms ? { tools: [roomShare] } : undefined;
  }
  const paths = sharedFiles(actor.db, homeOf(context).scope);
  if (paths.length === 0) return undefined;
  const heading = `The user has shared these files with this room, and ${READ_TOOL} reads them:`;
  return { instructions: [heading, ...paths.map((path) => `- ${path}`)].join("\n") };
}
