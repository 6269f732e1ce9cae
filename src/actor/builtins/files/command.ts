import { formatCount } from "../../../cortex/recall/lines.ts";
import type { Database } from "../../../platform/db/database.ts";
import { parseFolderPath } from "../../../platform/file-path.ts";
import { bulletList, inlineCode } from "../../../platform/markdown.ts";
import type { Command, CommandAnswer } from "../../interfaces/command.ts";
import { readFileText, type StoredFile } from "../../workspace/store.ts";
import { listFiles, noSuchFile } from "../../workspace/workspace.ts";

const LISTED = 50;
const MAX_CHOICES = 9;
const PREVIEW_LENGTH = 3000;

export const filesCommand: Command = {
  name: "files",
  quotesStored: true,
  usage: "[path]",
  summary: "Browse the workspace, or show how a file starts",
  access: "private",
  run({ actor: { db } }, words) {
    const path = parseFolderPath(words);
    const found = listFiles(db, path);
    if (found[0]?.path === path) return preview(db, found[0]);
    if (found.length === 0 && path) throw noSuchFile(path);
    return found.length > 0 ? listing(path, found) : "The workspace is empty.";
  },
};

function listing(folder: string, files: StoredFile[]): CommandAnswer {
  const prefix = folder && `${folder}/`;
  const entries = [
    ...Map.groupBy(files, ({ path }) => /^[^/]+\/?/.exec(path.slice(prefix.length))?.[0] ?? ""),
  ];
  const lines = entries.slice(0, LISTED).map(([name, inside]) => {
    const size = name.endsWith("/") ? formatCount(inside.length, "file") : formatTotalSize(inside);
    return `${inlineCode(name)} ${size}`;
  });
  const up = folder ? [{ label: "Up", command: `/files ${folder.replace(/\/?[^/]+$/, "")}`.trim() }] : [];
  const down = entries.map(([name]) => ({ label: name, command: `/files ${prefix}${name}` }));
  return {
    text: bulletList(entries.length > LISTED ? [...lines, `and ${entries.length - LISTED} more`] : lines),
    choices: [...up, ...down].slice(0, MAX_CHOICES),
  };
}

function preview(db: Database, file: StoredFile): string {
  const heading = `${inlineCode(file.path)} ${formatTotalSize([file])}`;
  if (file.fault) return `${heading}. ${file.fault}`;
  const text = readFileText(db, file);
  const start = text.slice(0, PREVIEW_LENGTH).toWellFormed().trimEnd();
  // Indented, it is a block of code whatever it holds.
  return `${heading}\n\n${start.replace(/^/gm, "    ")}${text.length > PREVIEW_LENGTH ? "\n\nIt goes on." : ""}`;
}

function formatTotalSize(files: StoredFile[]): string {
  return `${Math.ceil(files.reduce((sum, { size }) => sum + size, 0) / 1024).toLocaleString("en")} KB`;
}
