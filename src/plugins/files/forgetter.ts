import { Buffer } from "node:buffer";
import type { Actor } from "../../actor/actor.ts";
import type { Forgetter } from "../../actor/forget.ts";
import { type Content, HTML, isDocument, PLAIN } from "../../actor/workspace/content.ts";
import { RESULTS, VERSIONS } from "../../actor/workspace/paths.ts";
import {
  bytesOf,
  dropFile,
  filesIn,
  findFile,
  insertFile,
  type StoredFile,
  textOf,
} from "../../actor/workspace/store.ts";
import { fileChunks, files } from "../../actor/workspace/tables.ts";
import type { Database } from "../../cortex/database.ts";
import { redact, type Touches } from "./redact.ts";

/** What a page's emphasis, code and links become in its text, where they can stand in the middle of the words. */
const MARKS = /\]\((?:[^()\s]|\([^()\s]*\))*\)|<\/?\w+>|[*_`~[\\]/g;

/** A preview shows no words from a file, since the model is given it as trusted text. */
export const fileForgetter: Forgetter = {
  tables: [files, fileChunks],
  *find(actor, { touches, replies }, found) {
    const { db } = actor;
    const runs = new Set([...replies, ...found.flatMap(({ run }) => run ?? [])]);
    for (const file of filesIn(db, RESULTS)) {
      const erase = (): void => dropFile(db, file);
      if (file.run && runs.has(file.run)) yield { erase };
      else if (touches(file.path) || holds(db, file, touches))
        yield {
          item: {
            kind: "result",
            id: file.path,
            text: "A long result of a tool call, or a file from a shared room",
          },
          erase,
        };
    }
    for (const file of [...filesIn(db, ""), ...filesIn(db, VERSIONS)]) {
      const inside = holds(db, file, touches);
      if (!inside && !touches(nameOf(file))) continue;
      const change = !inside
        ? "the words are cut from its name"
        : isDocument(file.type) && !file.fault && !canCut(db, file, touches)
          ? "it is replaced by a text file without the words"
          : "the words are cut out";
      yield {
        item: { kind: "file", id: file.path, text: `${file.path}: ${change}` },
        erase: () => rewrite(actor, file, touches),
      };
    }
  },
};

/** Any short phrase is somewhere in the bytes of a large image, so only text is looked into. */
function holds(db: Database, file: StoredFile, touches: Touches): boolean {
  if (isDocument(file.type) && !file.fault && asRead(file, touches)(textOf(db, file))) return true;
  return isText(file) && touches(sourceOf(db, file));
}

function asRead({ type }: StoredFile, touches: Touches): Touches {
  return type === HTML ? (text) => touches(text) || touches(text.replace(MARKS, "")) : touches;
}

/** Tags or entities can stand in the middle of the words, and a PDF hides them altogether. */
function canCut(db: Database, file: StoredFile, touches: Touches): boolean {
  if (file.type !== HTML) return false;
  const source = redact(sourceOf(db, file), touches);
  return (
    source.cuts >= redact(textOf(db, file), asRead(file, touches)).cuts &&
    !touches(source.text.replace(/<[^<>]*>/g, ""))
  );
}

/** Even a new name is a new file, so that the knowledge index drops the old one's words. */
function rewrite(actor: Actor, file: StoredFile, touches: Touches): void {
  const { db } = actor;
  const content = without(db, file, touches);
  const name = redact(nameOf(file), touches).text + (content.type === file.type ? "" : ".txt");
  let path = file.shelf === "versions" ? `${VERSIONS}/${name}/${file.key}` : name;
  dropFile(db, file);
  while (findFile(db, path)) path = path.replace(/(\.\w+)?$/, `-${file.key}$&`);
  insertFile(db, path, content, file);
  actor.filesChanged();
}

function without(db: Database, file: StoredFile, touches: Touches): Content {
  const { type, fault } = file;
  const drawn = isDocument(type) && !fault ? textOf(db, file) : undefined;
  if (!holds(db, file, touches)) return { type, fault, text: drawn, bytes: bytesOf(db, file) };
  const text = drawn && redact(drawn, asRead(file, touches)).text;
  if (text && !canCut(db, file, touches)) return { type: PLAIN, bytes: Buffer.from(text) };
  return {
    type,
    fault,
    text,
    bytes: Buffer.from(redact(sourceOf(db, file), touches).text, encodingOf(file)),
  };
}

/** The part of a path that someone chose. */
function nameOf({ shelf, path }: StoredFile): string {
  return shelf === "versions" ? path.slice(VERSIONS.length + 1, path.lastIndexOf("/")) : path;
}

function isText({ type }: StoredFile): boolean {
  return type.startsWith("text/");
}

function sourceOf(db: Database, file: StoredFile): string {
  return bytesOf(db, file).toString(encodingOf(file));
}

/** Latin-1 gives back every byte of a file that is not UTF-8. */
function encodingOf({ fault }: StoredFile): "latin1" | "utf8" {
  return fault ? "latin1" : "utf8";
}
