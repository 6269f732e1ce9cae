import type { Answer, Command } from "../../actor/interfaces/command.ts";
import { bullets, literal } from "../../platform/markdown.ts";
import { folderOf } from "../../platform/file-path.ts";
import { type StoredFile, textOf } from "../../actor/workspace/store.ts";
import { listFiles, noSuchFile } from "../../actor/workspace/workspace.ts";
import type { Database } from "../../platform/db/database.ts";
import { counted } from "../../cortex/recall/lines.ts";

const LISTED = 50;
const MOST_CHOICES = 9;
const PREVIEW_LENGTH = 3000;

export const filesCommand: Command = {
  name: "files",
  quotesStored: true,
  usage: "[path]",
  summary: "Browse the workspace, or show how a file starts",
  access: "private",
  run({ actor: { db } }, words) {
    const path = folderOf(words);
    const found = listFiles(db, path);
    if (found[0]?.path === path) return preview(db, found[0]);
    if (found.length === 0 && path) throw noSuchFile(path);
    return found.length > 0 ? listing(path, found) : "The workspace is empty.";
  },
};

function listing(folder: string, files: StoredFile[]): Answer {
  const prefix = folder && `${folder}/`;
  const entries = [
    ...Map.groupBy(files, ({ path }) => /^[^/]+\/?/.exec(path.slice(prefix.length))?.[0] ?? ""),
  ];
  const lines = entries
    .slice(0, LISTED)
    .map(
      ([name, inside]) =>
        `${literal(name)} ${name.endsWith("/") ? counted(inside.length, "file") : sizeOf(inside)}`,
    );
  const up = folder ? [{ label: "Up", command: `/files ${folder.replace(/\/?[^/]+$/, "")}`.trim() }] : [];
  return {
    text: bullets(entries.length > LISTED ? [...lines, `and ${entries.length - LISTED} more`] : lines),
    choices: [...up, ...entries.map(([name]) => ({ label: name, command: `/files ${prefix}${name}` }))].slice(
      0,
      MOST_CHOICES,
    ),
  };
}

function preview(db: Database, file: StoredFile): string {
  const heading = `${literal(file.path)} ${sizeOf([file])}`;
  if (file.fault) return `${heading}. ${file.fault}`;
  const text = textOf(db, file);
  const start = text.slice(0, PREVIEW_LENGTH).toWellFormed().trimEnd();
  // Indented, it is a block of code whatever it holds.
  return `${heading}\n\n${start.replace(/^/gm, "    ")}${text.length > PREVIEW_LENGTH ? "\n\nIt goes on." : ""}`;
}

function sizeOf(files: StoredFile[]): string {
  return `${Math.ceil(files.reduce((sum, { size }) => sum + size, 0) / 1024).toLocaleString("en")} KB`;
}
