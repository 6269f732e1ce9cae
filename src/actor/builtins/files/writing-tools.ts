import { Buffer } from "node:buffer";
import { z } from "zod";
import { parseFilePath } from "../../../platform/file-path.ts";
import { trackChange } from "../../approvals/track-change.ts";
import { listShares } from "../../conversations/shares.ts";
import { type ActorTool, type ToolContext, tool } from "../../interfaces/tool.ts";
import { isImage, MAX_FILE_BYTES, PDF, parseFileContent } from "../../workspace/content.ts";
import { isInstructionFile, parseWritablePath } from "../../workspace/paths.ts";
import { readFileBytes, type StoredFile } from "../../workspace/store.ts";
import { deleteFile, lookUpFile, requireFile, saveFile } from "../../workspace/workspace.ts";
import { undoableFile } from "./undo.ts";

/**
 * A standing grant for the workspace does not cover instruction files or shared files. Each of those needs a grant of
 * its own.
 */
function changing<Input extends { path: string }>(definition: ActorTool<Input>): ActorTool {
  return tool<Input>({
    ...definition,
    surface: "editor",
    visible: () => true,
    exposureReason: (context, { path }) =>
      definition.effect === "write" && isShared(context, path)
        ? "This file is shared with a room, so everyone there could read what I write."
        : undefined,
    destination(context, input) {
      const path = parseFilePath(input.path);
      const needsOwnGrant = isInstructionFile(context.actor, path) || isShared(context, input.path);
      return { name: needsOwnGrant ? path : "the workspace", chosen: true };
    },
    approvalReason: ({ actor, tainted }, { path }) =>
      isInstructionFile(actor, parseFilePath(path)) && tainted()
        ? "I have read text from outside, and this changes my own instructions."
        : undefined,
  });
}

function isShared({ actor }: ToolContext, path: string): boolean {
  return listShares(actor.db).some(({ kind, ref }) => kind === "file" && ref === parseFilePath(path));
}

export const fileWrite = changing({
  name: "file_write",
  description: "Save a text file for the user.",
  parameters: z.object({
    path: z.string(),
    content: z.string(),
    overwrite: z.boolean().optional(),
  }),
  effect: "write",
  run(context, { path: given, content, overwrite }) {
    const path = parseWritablePath(given);
    const old = lookUpFile(context.actor.db, path);
    if (old && !overwrite)
      throw new Error(
        `"${path}" exists, with ${old.size} bytes. Edit it, choose another path, or set overwrite.`,
      );
    return write(context, path, content, old, false);
  },
});

export const fileEdit = changing({
  name: "file_edit",
  description: "Replace an exact passage of a text file.",
  parameters: z.object({
    path: z.string(),
    old: z.string().describe("Empty to add to the end"),
    new: z.string(),
    all: z.boolean().optional(),
  }),
  effect: "write",
  run(context, change) {
    const { db } = context.actor;
    const file = requireFile(db, parseWritablePath(change.path));
    if (file.fault || file.type === PDF)
      throw new Error(`"${file.path}" is not a text file that can be edited.`);
    const text = edited(readFileBytes(db, file).toString(), change);
    return write(context, file.path, text, file, file.untrusted);
  },
});

export const fileDelete = changing({
  name: "file_delete",
  description: "Delete a file from the workspace for good.",
  onDemand: true,
  parameters: z.object({ path: z.string() }),
  effect: "destructive",
  ungrantable: "when-tainted",
  run({ actor }, { path }) {
    const file = requireFile(actor.db, path);
    deleteFile(actor, file);
    return `Deleted ${file.path}.`;
  },
});

async function write(
  context: ToolContext,
  path: string,
  text: string,
  old: StoredFile | undefined,
  untrusted: boolean,
): Promise<string> {
  const { actor, signal, tainted } = context;
  const content = await parseFileContent(path, Buffer.from(text));
  if (content.type === PDF || isImage(content.type))
    throw new Error("only text can be written. End the name in .md, .txt, .csv or .html.");
  signal.throwIfAborted();
  if (lookUpFile(actor.db, path)?.key !== old?.key)
    throw new Error(`"${path}" has just changed. Read it again.`);
  const source = { uploaded: false, untrusted: untrusted || tainted() };
  const { file, previous } = trackChange(context, undoableFile, path, () =>
    saveFile(actor, path, content, source, { tainted: tainted() }),
  );
  return `Saved ${path} (${file.size} bytes).${previous ? ` The earlier version is at ${previous}.` : ""}`;
}

function edited(text: string, change: { old: string; new: string; all?: boolean | undefined }): string {
  // Models write plain line feeds, whatever the file has.
  const fitted = (part: string): string =>
    text.includes("\r\n") && !/(?<!\r)\n/.test(text) ? part.replace(/\r?\n/g, "\r\n") : part;
  const [old, replacement] = [fitted(change.old), fitted(change.new)];
  if (old === "")
    return (
      text + (/(^|\n)$/.test(text.slice(-1)) || /^\r?\n/.test(replacement) ? "" : fitted("\n")) + replacement
    );
  const parts = text.split(old);
  const times = parts.length - 1;
  if (times === 0) throw new Error("old: the file does not hold that text. Copy it exactly from the file.");
  if (times > 1 && !change.all)
    throw new Error(`old: the file holds that text ${times} times. Give more of it, or set all.`);
  if (times * replacement.length > MAX_FILE_BYTES) throw new Error("the file would become too large.");
  return parts.join(replacement);
}
