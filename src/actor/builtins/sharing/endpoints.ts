import { z } from "zod";
import type { Database } from "../../../platform/db/database.ts";
import { isShareStale, listShares } from "../../conversations/shares.ts";
import { endpoint } from "../../http/endpoint.ts";
import { getRoomLabel, listRooms, requireRoom, type SharedRoom } from "./rooms.ts";
import { ALL, requireShareable, share, unshare } from "./sharing.ts";

export const ByRoom = z.object({
  room: z.string().min(1).max(255).describe("Its id, its key under rooms, or its name"),
});
const What = z.string().trim().min(1).max(300);

const ShownRoom = z.object({
  id: z.string(),
  name: z.string(),
  scope: z.string().describe("That of its own memories"),
  shares: z.array(
    z.object({
      kind: z.enum(["memory", "file"]),
      what: z.string(),
      stale: z.boolean().describe("The memory has changed since, and is hidden until it is shared again"),
    }),
  ),
});

export const sharingEndpoints = [
  endpoint({
    method: "get",
    path: "/api/rooms",
    summary: "List the rooms that your agents are in, and what you have shared with each",
    response: z.object({ rooms: z.array(ShownRoom) }),
    run: async (actor) => ({ rooms: (await listRooms(actor)).map((room) => show(actor.db, room)) }),
  }),
  endpoint({
    method: "post",
    path: "/api/rooms/{room}/shares",
    summary: "Let the turns in a room read a memory or a file",
    params: ByRoom,
    body: z.strictObject({ what: What.describe("A memory's id, or a file's path") }),
    response: ShownRoom,
    async run(actor, { params, body }) {
      const room = await requireRoom(actor, params.room);
      share(actor.db, room, requireShareable(actor.db, body.what));
      return show(actor.db, room);
    },
  }),
  endpoint({
    method: "delete",
    path: "/api/rooms/{room}/shares",
    summary: "Take back what you shared with a room",
    params: ByRoom,
    query: z.object({ what: What.describe(`A memory's id, a file's path, or "${ALL}"`) }),
    response: ShownRoom,
    async run(actor, { params, query }) {
      const room = await requireRoom(actor, params.room);
      unshare(actor, room, query.what);
      return show(actor.db, room);
    },
  }),
];

function show(db: Database, room: SharedRoom): z.infer<typeof ShownRoom> {
  const { id, scope } = room;
  const shares = listShares(db, scope).map((each) => ({
    kind: each.kind,
    what: each.ref,
    stale: isShareStale(db, each),
  }));
  return { id, name: getRoomLabel(room), scope, shares };
}
