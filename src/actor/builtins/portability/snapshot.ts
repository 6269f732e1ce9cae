import { Buffer } from "node:buffer";
import { getTableName } from "drizzle-orm";
import { currentManifest } from "../../../cortex/journal/roots.ts";
import { unindexedMessages } from "../../../cortex/search/keyword-index.ts";
import { kvTable } from "../../../platform/db/tables.ts";
import type { Actor } from "../../interfaces/actor.ts";
import { listPortableKvs, listTables } from "../../interfaces/table-policy.ts";
import { readChunks } from "../../workspace/chunks.ts";
import { isDocument } from "../../workspace/content.ts";
import { files } from "../../workspace/tables.ts";
import {
  CONTENTS,
  type ExportManifest,
  FORMAT,
  SHEET_BYTES,
  UNINDEXED_SHEET,
  VERSION,
} from "./archive/format.ts";
import { namer } from "./file-names.ts";
import { readableTexts } from "./readable.ts";
import { exportedRows, type Redactor } from "./rows.ts";

export type WriteEntry = (name: string, bytes: Buffer) => void;

/** Hands over every file of an export. Nothing is awaited, so they all show one moment. */
export function snapshotAccount(actor: Actor, keep: WriteEntry): Omit<ExportManifest, "files"> {
  const { db } = actor;
  const journal = currentManifest(db);
  const blank = createRedactor(actor);
  const sheets: ExportManifest["sheets"] = {};
  const sheet = (name: string, rows: Iterable<object>): void => {
    const lines = Iterator.from(rows).map((row) => `${JSON.stringify(row)}\n`);
    sheets[name] = keepText(keep, `data/${name}.jsonl`, lines);
  };

  for (const [name, pieces] of readableTexts(actor, blank)) keepText(keep, name, pieces);
  sheet(CONTENTS, keepFiles(actor, keep));
  sheet(UNINDEXED_SHEET, unindexedMessages(db));
  const values = listPortableKvs(actor).map(({ name, read }) => ({ name, value: read(db) }));
  sheet(getTableName(kvTable), values);
  for (const rule of listTables(actor, "portable", "exportOnly"))
    sheet(getTableName(rule.table), exportedRows(db, rule, blank));

  const leftOut = listTables(actor, "derived", "excluded")
    .map(({ table }) => getTableName(table))
    .filter((name) => !sheets[name]);
  return { format: FORMAT, version: VERSION, exportedAt: new Date().toISOString(), journal, sheets, leftOut };
}

/** Returns the names of the files that it took: none for no text, and "name.2.ext" and so on for a long one. */
function keepText(keep: WriteEntry, name: string, pieces: Iterable<string>): string[] {
  const names: string[] = [];
  let held: Buffer[] = [];
  let size = 0;
  const flush = (): void => {
    const next = names.length === 0 ? name : name.replace(/\.\w+$/, `.${names.length + 1}$&`);
    keep(next, Buffer.concat(held));
    names.push(next);
    [held, size] = [[], 0];
  };
  for (const piece of pieces) {
    const bytes = Buffer.from(piece);
    held.push(bytes);
    size += bytes.length;
    if (size >= SHEET_BYTES) flush();
  }
  if (size > 0) flush();
  return names;
}

/** Returns which file of the zip holds what. The text of a PDF or a page comes along, since reading it is slow. */
function* keepFiles({ db }: Actor, keep: WriteEntry): Generator<object> {
  const nameOf = namer();
  for (const { key, path, type, fault } of db.select().from(files).all()) {
    const names = {
      bytes: nameOf(`files/${path}`),
      text: isDocument(type) && !fault ? `data/texts/${key}.txt` : undefined,
    };
    for (const part of ["bytes", "text"] as const) {
      const name = names[part];
      if (!name) continue;
      keep(name, Buffer.concat([...readChunks(db, key, part)]));
      yield { key, part, name };
    }
  }
}

function createRedactor(actor: Actor): Redactor {
  const secrets = actor.data.flatMap(({ secrets }) => [...(secrets?.(actor) ?? [])]);
  return (text) => secrets.reduce<string>((left, secret) => left.replaceAll(secret, "[secret]"), text);
}
