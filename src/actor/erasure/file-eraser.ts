import { Buffer } from "node:buffer";
import type { Phrases } from "../../cortex/erase/phrase.ts";
import type { TextSource } from "../../cortex/erase/shortlist.ts";
import type { Database } from "../../platform/db/database.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { Eraser } from "../interfaces/eraser.ts";
import { type FileContent, HTML, PLAIN } from "../workspace/content.ts";
import { RESULTS_FOLDER, VERSIONS_FOLDER } from "../workspace/paths.ts";
import {
  dropFile,
  filesIn,
  findFile,
  hasDrawnText,
  insertFile,
  readFileBytes,
  readFileContent,
  readFileText,
  type StoredFile,
} from "../workspace/store.ts";
import { files } from "../workspace/tables.ts";
import { versionedPath } from "../workspace/versions.ts";
import { type Redacted, redactPhrases } from "./redact-file.ts";
import { quotingSteps } from "./run-erasers.ts";

const RESULT = "A long result of a tool call, or a file from a shared room";

/** What a page's emphasis, code and links become in its text, where they can stand in the middle of the words. */
const MARKS = /\]\((?:[^()\s]|\([^()\s]*\))*\)|<\/?\w+>|[*_`~[\\]/g;

/** Any short phrase is somewhere in the bytes of a large image, so only text is looked into. */
const source: TextSource<typeof files> = {
  table: files,
  texts: (db, file) => [file.path, ...textsIn(db, file)],
};

/** The user's files are changed only for a phrase. A preview shows no words from inside one. */
export const fileEraser: Eraser = {
  sources: [source],
  *find(actor, eraseSet, found) {
    const { db } = actor;
    const { phrases, touches, quotes, replies, candidateRows } = eraseSet;
    const candidates = candidateRows(source).toArray();
    const keys = new Set(candidates.map(({ key }) => key));
    const runs = new Set([...replies, ...found.flatMap(({ run }) => run ?? [])]);
    const results = filesIn(db, RESULTS_FOLDER);
    const quoting = new Set(results.length > 0 ? quotingSteps(db, eraseSet).map(({ run }) => run) : []);
    for (const file of results) {
      const erase = (): void => dropFile(db, file);
      if (file.run && runs.has(file.run)) yield { erase };
      else if (
        (keys.has(file.key) || quoting.has(file.run ?? "")) &&
        source.texts(db, file).some((text) => touches(text) || quotes(text))
      )
        yield { item: { kind: "result", id: file.path, text: RESULT }, erase };
    }
    if (!phrases) return;
    for (const file of candidates.filter(({ shelf }) => shelf !== "results")) {
      const inside = holds(db, file, phrases);
      if (!inside && !phrases.areIn(getChosenName(file))) continue;
      const replaced = inside && hasDrawnText(file) && !canCut(db, file, phrases);
      const change = !inside
        ? "the words are cut from its name"
        : replaced
          ? "it is replaced by a text file without the words"
          : "the words are cut out";
      const texts = [getChosenName(file), ...textsIn(db, file)];
      const cuts = texts.flatMap((text) => phrases.spansIn(text)).length;
      yield {
        item: { kind: "file", id: file.path, text: `${file.path}: ${change}`, cuts, replaced },
        erase: () => rewrite(actor, file, phrases),
      };
    }
  },
};

function holds(db: Database, file: StoredFile, phrases: Phrases): boolean {
  return textsIn(db, file).some((text) => phrases.areIn(text));
}

function textsIn(db: Database, file: StoredFile): string[] {
  const drawn = hasDrawnText(file) ? [readFileText(db, file)] : [];
  return [
    ...drawn,
    ...(file.type === HTML ? drawn.map((text) => text.replace(MARKS, "")) : []),
    ...(isText(file) ? [readFileSource(db, file)] : []),
  ];
}

function redactDrawn(db: Database, file: StoredFile, phrases: Phrases): Redacted {
  const first = redactPhrases(readFileText(db, file), phrases);
  if (file.type !== HTML) return first;
  const { text, cuts } = redactPhrases(first.text, phrases, MARKS);
  return { text, cuts: cuts + first.cuts };
}

/** Tags or entities can stand in the middle of the words, and a PDF hides them altogether. */
function canCut(db: Database, file: StoredFile, phrases: Phrases): boolean {
  if (file.type !== HTML) return false;
  const { text, cuts } = redactPhrases(readFileSource(db, file), phrases);
  return cuts >= redactDrawn(db, file, phrases).cuts && !phrases.areIn(text.replace(/<[^<>]*>/g, ""));
}

/** Even a new name is a new file, so that the knowledge index drops the old one's words. */
function rewrite(actor: Actor, file: StoredFile, phrases: Phrases): void {
  const { db } = actor;
  const content = without(db, file, phrases);
  const name = redactPhrases(getChosenName(file), phrases).text + (content.type === file.type ? "" : ".txt");
  let path = file.shelf === "versions" ? `${VERSIONS_FOLDER}/${name}/${file.key}` : name;
  dropFile(db, file);
  while (findFile(db, path)) path = path.replace(/(\.\w+)?$/, `-${file.key}$&`);
  insertFile(db, path, content, file);
  actor.emit("filesChanged");
}

function without(db: Database, file: StoredFile, phrases: Phrases): FileContent {
  if (!holds(db, file, phrases)) return readFileContent(db, file);
  const drawn = hasDrawnText(file) ? readFileText(db, file) : undefined;
  const text = drawn && redactDrawn(db, file, phrases).text;
  if (text && !canCut(db, file, phrases)) return { type: PLAIN, bytes: Buffer.from(text) };
  const bytes = Buffer.from(redactPhrases(readFileSource(db, file), phrases).text, getEncoding(file));
  return { type: file.type, fault: file.fault, text, bytes };
}

/** The part of a path that someone chose. */
function getChosenName(file: StoredFile): string {
  return file.shelf === "versions" ? versionedPath(file) : file.path;
}

function isText({ type }: StoredFile): boolean {
  return type.startsWith("text/");
}

function readFileSource(db: Database, file: StoredFile): string {
  return readFileBytes(db, file).toString(getEncoding(file));
}

/** Latin-1 gives back every byte of a file that is not UTF-8. */
function getEncoding({ fault }: StoredFile): "latin1" | "utf8" {
  return fault ? "latin1" : "utf8";
}
