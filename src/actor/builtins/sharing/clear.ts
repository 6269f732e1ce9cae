// Erases what the account holds of one room, which frees the storage that its guests have used.
import { z } from "zod";
import { eraseMemory } from "../../../cortex/erase/erase.ts";
import { findMemories } from "../../../cortex/recall/find.ts";
import { formatCount } from "../../../cortex/recall/lines.ts";
import { OWNER_VIEW } from "../../../cortex/scope.ts";
import { clipToTokens } from "../../../cortex/tokens.ts";
import { UserError } from "../../../platform/errors.ts";
import { bulletList, inlineCode, joinParagraphs } from "../../../platform/markdown.ts";
import { resetGuestStorage } from "../../billing/guest-storage.ts";
import { commandUsageError } from "../../commands/command.ts";
import { listRoomConversations, UNTITLED, updateConversation } from "../../conversations/conversations.ts";
import { planErasure } from "../../erasure/erase.ts";
import { endpoint } from "../../http/endpoint.ts";
import type { Actor } from "../../interfaces/actor.ts";
import type { Command } from "../../interfaces/command.ts";
import type { Match } from "../../interfaces/eraser.ts";
import { openRuns } from "../../runs/runs.ts";
import { stopTurn } from "../../turn/end-turn.ts";
import { RESULTS_FOLDER } from "../../workspace/paths.ts";
import { dropFile, filesIn } from "../../workspace/store.ts";
import { ByRoom } from "./endpoints.ts";
import { getRoomLabel, requireRoom, type SharedRoom } from "./rooms.ts";

const CONFIRM = / confirm$/i;
/** A longer list would flood the chat. */
const MAX_LISTED = 200;
const SHOWN_TOKENS = 50;

const Cleared = z.object({
  messages: z.int(),
  items: z
    .array(
      z.object({ kind: z.string(), id: z.string(), text: z.string().optional().describe("In a preview") }),
    )
    .describe("All else that goes: the room's memories, reminders and files, and work that reports there"),
});
type Cleared = z.infer<typeof Cleared>;

export const clearEndpoint = endpoint({
  method: "delete",
  path: "/api/rooms/{room}/data",
  summary: "Erase a room's messages, memories, reminders and files from this account",
  params: ByRoom,
  query: z.object({ preview: z.stringbool().default(false).describe("Only shows what would be erased") }),
  response: Cleared,
  run: async (actor, { params, query }) =>
    clearRoom(actor, await requireRoom(actor, params.room), query.preview),
});

export const clearCommand: Command = {
  name: "clear_room",
  usage: "<room>",
  summary: "Erase a room's messages, memories, reminders and files, after showing them",
  access: "private",
  async run({ actor, conversation }, words) {
    if (!words) throw commandUsageError(clearCommand);
    const isConfirmed = CONFIRM.test(words);
    const room = await requireRoom(actor, words.replace(CONFIRM, "").trim());
    if (room.channel === conversation.channel && room.id === conversation.room)
      throw new UserError("conflict", "Send this from another private chat, or use the Channels page.");
    const { messages, items } = clearRoom(actor, room, !isConfirmed);
    const summary = `${formatCount(messages, "message")} of ${inlineCode(getRoomLabel(room))}`;
    if (isConfirmed) return `Erased ${summary}, and ${formatCount(items.length, "other item")}.`;
    if (items.length > MAX_LISTED)
      return `That would erase ${summary} and ${items.length} other items, too many to list here. Clear the room on the Channels page, which lists them all.`;
    const lines = items.map(({ kind, text = "" }) => `${kind}: ${inlineCode(text)}`);
    const command = `/clear_room ${room.id} confirm`;
    return {
      text: joinParagraphs(
        `This erases my copy of ${summary}${lines.length > 0 ? ", and these:" : "."}`,
        bulletList(lines),
        `The room itself goes on showing what was said. To go ahead, send ${inlineCode(command)}.`,
      ),
      choices: [{ label: "Erase", command }],
    };
  },
};

/** The owner's own memories stay, even those drawn from the room while it was private, and so does what is shared with it. */
function clearRoom(actor: Actor, { channel, id: room, scope }: SharedRoom, preview: boolean): Cleared {
  const { db } = actor;
  return db.transaction(() => {
    const keys = listRoomConversations(db, channel, room).map(({ key }) => key);
    // First, so that what a stopped turn leaves in the transcript goes with the rest.
    if (!preview) for (const { id } of keys.flatMap((key) => openRuns(db, key))) stopTurn(actor, id);
    const matches: Match[] = [
      ...findMemories(db, OWNER_VIEW, { scope, outdated: true }).map(({ id, text }) => ({
        item: { kind: "memory", id, text },
        erase: () => eraseMemory(db, id),
      })),
      ...filesIn(db, RESULTS_FOLDER)
        .filter((file) => file.scope === scope)
        .map((file) => ({
          ...(file.uploaded && { item: { kind: "file", id: file.path, text: file.path } }),
          erase: () => dropFile(db, file),
        })),
      ...actor.emit("findRoomData", { channel, room }).flatMap((found) => [...found]),
    ];
    const targets = keys.map((conversation) => ({ conversation, keepMemories: true }));
    const conversationPlan = planErasure(actor, targets);
    if (!preview) {
      for (const match of matches) match.erase();
      conversationPlan.erase();
      for (const key of keys) updateConversation(db, key, { title: UNTITLED });
      resetGuestStorage(db, scope);
    }
    const found = [...conversationPlan.items, ...matches.flatMap(({ item }) => item ?? [])];
    const all = [...new Map(found.map((item) => [`${item.kind} ${item.id}`, item])).values()];
    const others = all.filter(({ kind }) => kind !== "message");
    return {
      messages: all.length - others.length,
      items: others.map(({ kind, id, text }) => ({
        kind,
        id,
        ...(preview && { text: clipToTokens(text, SHOWN_TOKENS) }),
      })),
    };
  });
}
