import { z } from "zod";
import { parseFilePath } from "../../../platform/file-path.ts";
import { tool } from "../../interfaces/tool.ts";
import { readableFile } from "../../workspace/access.ts";
import { HTML } from "../../workspace/content.ts";
import { getFileArea, RESULTS_FOLDER } from "../../workspace/paths.ts";
import {
  documentLimit,
  formatReadCall,
  formatTextPage,
  READ_TOOL,
  resultLimit,
} from "../../workspace/results.ts";
import { readFileBytes, readFileText } from "../../workspace/store.ts";
import { listFiles } from "../../workspace/workspace.ts";
import { grep } from "./grep.ts";

export const fileRead = tool({
  name: READ_TOOL,
  description: "Read one of the user's files as text.",
  parameters: z.object({
    path: z.string(),
    offset: z.int().min(0).optional().describe("In characters"),
    source: z.boolean().optional().describe("HTML with its tags"),
  }),
  effect: "read",
  surface: "editor",
  shared: true,
  unrestricted: true,
  run(context, { path, offset = 0, source }) {
    const { db } = context.actor;
    const file = readableFile(context, parseFilePath(path));
    const text = source && file.type === HTML ? readFileBytes(db, file).toString() : readFileText(db, file);
    if (text === "") return "[The file has no text.]";
    if (offset >= text.length) throw new Error(`offset: the file has only ${text.length} characters.`);
    // The rest of a long page or tool result is seldom all wanted.
    const tokens = file.path.startsWith(`${RESULTS_FOLDER}/`)
      ? resultLimit(context)
      : documentLimit(context, resultLimit(context));
    return {
      text: formatTextPage(text, formatReadCall(file.path), offset, tokens),
      untrusted: file.untrusted,
    };
  },
});

export const fileList = tool({
  name: "file_list",
  description: "List the user's files.",
  parameters: z.object({ folder: z.string().optional() }),
  effect: "read",
  surface: "editor",
  run({ actor }, { folder = "" }) {
    const files = listFiles(actor.db, folder);
    return {
      text:
        files.map(({ path, size }) => `${path} (${size} bytes)`).join("\n") || "There are no files there.",
      // A tainted turn chose these names.
      untrusted: files.some(({ untrusted, uploaded }) => untrusted && !uploaded),
    };
  },
});

export const fileGrep = tool({
  name: "file_grep",
  description: "Search the workspace's files for lines that match a regular expression, in any letter case.",
  onDemand: true,
  parameters: z.object({
    pattern: z.string().min(1).max(200),
    path: z.string().optional().describe("A file or folder"),
  }),
  effect: "read",
  surface: "search",
  run(context, { pattern, path = "" }) {
    const { db } = context.actor;
    const files =
      getFileArea(path) === "results" ? [readableFile(context, parseFilePath(path))] : listFiles(db, path);
    if (files.length === 0) throw new Error(`there are no files at "${path}".`);
    return grep(pattern, files, (file) => readFileText(db, file));
  },
});
