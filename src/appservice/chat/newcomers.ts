import { and, eq, ne } from "drizzle-orm";
import {
  type Actor,
  API_CHANNEL,
  destinationAt,
  findFallbackChat,
  post,
  withChatName,
} from "../../actor/index.ts";
import { postNotice } from "../../channels/kit/index.ts";
import { inlineCode, type Job, shortId } from "../../platform/index.ts";
import { areOwnersUsers } from "../owner.ts";
import type { JoinedRoom } from "./joined-rooms.ts";
import { toMatrixAddress } from "./place.ts";
import { threadLog } from "./tables.ts";

const MAX_NAMED = 3;

interface Warning {
  id: string;
  agent: string;
  room: string;
  newcomers: string[];
}

/** Warns the owner that others can read the history of a room that was private until now. */
export function warnOfNewcomers(actor: Actor, { id: room, users }: JoinedRoom, agent: string): void {
  const newcomers = users.filter((user) => !areOwnersUsers(actor, [user])).slice(0, MAX_NAMED + 1);
  if (newcomers.length === 0 || !hasPrivateHistory(actor, room)) return;
  const warning: Warning = { id: shortId("newcomer"), agent, room, newcomers };
  actor.agenda.enqueue({ lane: newcomerJob.name, job: newcomerJob.name, ref: JSON.stringify(warning) });
}

/** Warns in another private chat, so as not to alert the newcomer. If there is none, it warns in the room. */
export const newcomerJob: Job<Actor> = {
  name: "matrix.newcomer",
  async run(actor, ref) {
    const { id, agent, room, newcomers } = JSON.parse(ref) as Warning;
    const named = newcomers.slice(0, MAX_NAMED).map(inlineCode).join(", ");
    const who = newcomers.length > MAX_NAMED ? `${named} and others` : named;
    const describe = (place: string): string =>
      `${place} is no longer private. Once they have joined, ${who} can read its history, unless the room's settings or encryption hide it. Delete any message that they should not see.`;
    const here = toMatrixAddress({ agent, room, thread: null });
    const other = await findFallbackChat(actor, here, ({ channel }) => channel !== API_CHANNEL);
    if (other.channel === API_CHANNEL) return postNotice(actor, here, { id, text: describe("This room") });
    const { names } = await withChatName(actor, destinationAt(actor, here));
    const text = describe(`The Matrix room ${inlineCode(names[0] ?? room)}`);
    post(actor, { id, role: "notice", text, conversation: other.key, scope: "owner", run: null });
  },
};

function hasPrivateHistory({ db }: Actor, room: string): boolean {
  const said = and(eq(threadLog.room, room), eq(threadLog.private, true), ne(threadLog.body, ""));
  return db.select({ seq: threadLog.seq }).from(threadLog).where(said).limit(1).get() !== undefined;
}
