import { z } from "zod";
import { type Actor, type Endpoint, endpoint, RawResponse } from "../../actor/index.ts";
import { UserError } from "../../platform/index.ts";
import { type ExportedRoom, RoomList, ThreadList } from "./format.ts";
import { describeRoom, exportedRooms } from "./rooms.ts";
import { listThreads, threadFile } from "./threads.ts";

const ByRoom = z.object({ room: z.string().describe("A room's id") });

export const threadExportEndpoints: readonly Endpoint[] = [
  endpoint({
    method: "get",
    path: "/api/threads",
    summary: "List the Matrix rooms whose threads can be exported",
    scope: "threads",
    query: z.object({
      invited_rooms: z
        .stringbool()
        .default(true)
        .describe("Also the rooms that are not in the configuration"),
    }),
    response: RoomList,
    run: (actor, { query }) => exportedRooms(actor, ({ configured }) => query.invited_rooms || !!configured),
  }),
  endpoint({
    method: "get",
    path: "/api/threads/{room}",
    summary: "List a room's threads",
    scope: "threads",
    params: ByRoom,
    response: ThreadList,
    run: async (actor, { params }) => listThreads(actor.db, await requireRoom(actor, params.room)),
  }),
  endpoint({
    method: "get",
    path: "/api/threads/{room}/{thread}",
    summary: "Export one thread, as YAML",
    scope: "threads",
    params: ByRoom.extend({ thread: z.string().describe("The id of its first event") }),
    response: RawResponse,
    async run(actor, { params }) {
      const text = await threadFile(actor.db, await requireRoom(actor, params.room), params.thread);
      return new Response(text, {
        headers: { "Content-Type": "application/yaml", "Cache-Control": "no-store" },
      });
    },
  }),
];

function requireRoom(actor: Actor, id: string): Promise<ExportedRoom> {
  const room = exportedRooms(actor, () => true).rooms.find((each) => each.id === id);
  if (!room)
    throw new UserError("not_found", `There is no room "${id}" that you and an agent of yours are in.`);
  return describeRoom(actor, room);
}
