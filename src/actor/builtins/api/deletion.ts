import { z } from "zod";
import { isAttachedElsewhere } from "../../../cortex/erase/mentions.ts";
import { attachmentsIn } from "../../../cortex/messages/messages.ts";
import { markDeleted, requireApiConversation } from "../../conversations/conversations.ts";
import { planErasure } from "../../erasure/erase.ts";
import { endpoint } from "../../http/endpoint.ts";
import type { Actor } from "../../interfaces/actor.ts";
import { openRuns } from "../../runs/runs.ts";
import { stopTurn } from "../../turn/end-turn.ts";
import type { StoredFile } from "../../workspace/store.ts";
import { deleteFile, lookUpFile } from "../../workspace/workspace.ts";

/** The folder of the web app's attachments. Files in other folders outlive the conversation. */
const UPLOADS = "uploads/";

export const deletion = endpoint({
  method: "delete",
  path: "/api/conversations/{name}",
  summary: "Erase a conversation from every table and index, with its uploads and the memories drawn from it",
  params: z.object({ name: z.string() }),
  query: z.object({
    preview: z.stringbool().default(false).describe("Only shows what would be erased"),
    keepMemories: z.stringbool().default(false),
  }),
  response: z.object({
    messages: z.int(),
    memories: z.array(z.string()).describe("In a preview, their texts; otherwise their ids"),
    files: z.int(),
    tasks: z.int(),
    items: z
      .array(z.object({ kind: z.string(), id: z.string(), text: z.string() }))
      .describe("In a preview, everything that goes besides its own messages"),
  }),
  run(actor, { params, query: { preview, keepMemories } }) {
    const { db } = actor;
    const { key } = requireApiConversation(db, params.name);
    return db.transaction(() => {
      // Stop the turns first, so that whatever they write on stopping is erased too.
      if (!preview) for (const { id } of openRuns(db, key)) stopTurn(actor, id);
      const uploads = uploadsOnlyIn(actor, key);
      const { items, erase } = planErasure(actor, [{ conversation: key, keepMemories }]);
      if (!preview) {
        erase();
        for (const file of uploads) deleteFile(actor, file);
        markDeleted(db, key);
      }
      const { message = [], memory = [], task = [] } = Object.groupBy(items, ({ kind }) => kind);
      const others = items.filter(({ kind }) => kind !== "message");
      const files = uploads.map(({ path }) => ({ kind: "file", id: path, text: path }));
      return {
        messages: message.length + openRuns(db, key).filter(({ waiting }) => waiting).length,
        memories: memory.map(({ id, text }) => (preview ? text : id)),
        files: uploads.length,
        tasks: task.length,
        items: preview ? [...others.map(({ kind, id, text }) => ({ kind, id, text })), ...files] : [],
      };
    });
  },
});

function uploadsOnlyIn({ db }: Actor, key: number): StoredFile[] {
  return [...new Set(attachmentsIn(db, key))]
    .filter((path) => path.startsWith(UPLOADS) && !isAttachedElsewhere(db, path, key))
    .flatMap((path) => lookUpFile(db, path) ?? []);
}
