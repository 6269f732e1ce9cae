import { findMemories } from "../../../cortex/recall/find.ts";
import { OWNER_VIEW } from "../../../cortex/scope.ts";
import { clipToTokens } from "../../../cortex/tokens.ts";
import type { Database } from "../../../platform/db/database.ts";
import { UserError } from "../../../platform/errors.ts";
import { bulletList, inlineCode } from "../../../platform/markdown.ts";
import { roomScope } from "../../audience/audience.ts";
import { commandUsageError } from "../../commands/command.ts";
import { isShareStale, listShares } from "../../conversations/shares.ts";
import type { Command, CommandAnswer, CommandContext } from "../../interfaces/command.ts";
import { getRoomLabel, listRooms, requireRoom, type SharedRoom } from "./rooms.ts";
import { ALL, findShareable, readShareLabel, requireShareable, share, unshare } from "./sharing.ts";

const OFFERED = 5;
const SHOWN_TOKENS = 40;

export const shareCommand: Command = {
  name: "share",
  quotesStored: true,
  usage: "[<memory id, file or words> with <room>]",
  summary: "Let a room read a memory or a file of yours, or list what is shared",
  access: "owner",
  async run(context, words) {
    const { actor } = context;
    const { db } = actor;
    if (words === "") {
      const rooms = context.private ? await listRooms(actor) : [here(context)];
      return rooms.map((room) => describeShares(db, room)).join("\n\n") || "Your agents are in no room.";
    }
    const { what, room } = await read(context, shareCommand, words, /\s+with\s+/gi);
    if (context.private && !findShareable(db, what)) return offer(db, what, room);
    const thing = requireShareable(db, what);
    share(db, room, thing);
    return `Shared with ${inlineCode(getRoomLabel(room))}: ${inlineCode(readShareLabel(db, thing))}`;
  },
};

export const unshareCommand: Command = {
  name: "unshare",
  usage: `<memory id, file or ${ALL}> from <room>`,
  summary: "Take back what you shared with a room",
  access: "owner",
  async run(context, words) {
    const { what, room } = await read(context, unshareCommand, words, /\s+from\s+/gi);
    unshare(context.actor, room, what);
    return `Taken back from ${inlineCode(getRoomLabel(room))}. What was said there stays said.`;
  },
};

/** In a shared room the command can only be about that room, since even the other rooms' names are private. */
async function read(
  context: CommandContext,
  command: Command,
  words: string,
  divider: RegExp,
): Promise<{ what: string; room: SharedRoom }> {
  const { actor } = context;
  const line = words.replace(/\s+/g, " ");
  // The dividing word can be part of a file's name, or of a room's.
  const readings = [...line.matchAll(divider)].map(({ index, 0: word }) => ({
    what: unquoted(line.slice(0, index)),
    room: line.slice(index + word.length),
  }));
  const reading = readings.find(({ what }) => what === ALL || findShareable(actor.db, what));
  if (!context.private && line !== "") {
    if (reading && !/^(here|this room)$/i.test(reading.room))
      throw new UserError(
        "forbidden",
        `Here /${command.name} is about this room. Name another only in private.`,
      );
    return { what: reading?.what ?? unquoted(line), room: here(context) };
  }
  const { what, room } = reading ?? readings[0] ?? {};
  if (!what || !room) throw commandUsageError(command);
  return { what, room: await requireRoom(actor, room) };
}

function here({ conversation }: CommandContext): SharedRoom {
  const { channel, room } = conversation;
  return { channel, id: room, scope: roomScope(conversation), names: ["this room"] };
}

/** Words share nothing by themselves, since they may match more than was meant. */
function offer(db: Database, words: string, room: SharedRoom): CommandAnswer {
  const found = findMemories(db, OWNER_VIEW, { text: words }).take(OFFERED).toArray();
  if (found.length === 0)
    throw new UserError("not_found", `No file is called "${words}", and no memory matches.`);
  const lines = found.map(({ id, text }) => `${id}: ${inlineCode(text)}`);
  return {
    text: `Which should ${inlineCode(getRoomLabel(room))} be able to read?\n\n${bulletList(lines)}`,
    choices: found.map(({ id }) => ({ label: `Share ${id}`, command: `/share ${id} with ${room.id}` })),
  };
}

/** A memory that has changed is not shared any more, so its new words are not shown. */
export function describeShares(db: Database, room: SharedRoom): string {
  const lines = listShares(db, room.scope).map((each) => {
    if (each.kind === "file") return inlineCode(each.ref);
    if (isShareStale(db, each))
      return `${each.ref}: has changed since, and is hidden until you share it again`;
    return `${each.ref}: ${inlineCode(clipToTokens(readShareLabel(db, each), SHOWN_TOKENS))}`;
  });
  const name = inlineCode(getRoomLabel(room));
  return lines.length > 0 ? `Shared with ${name}:\n${bulletList(lines)}` : `Nothing is shared with ${name}.`;
}

function unquoted(text: string): string {
  return text.replace(/^["“'`[]|["”'`\]]$/g, "");
}
