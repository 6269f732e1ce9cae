import { Buffer } from "node:buffer";
import { getTableName } from "drizzle-orm";
import { z } from "zod";
import { rebuildSlice } from "../../../cortex/journal/rebuild.ts";
import { currentManifest } from "../../../cortex/journal/roots.ts";
import { everyMessage, isRecallable } from "../../../cortex/messages/messages.ts";
import { indexMessages } from "../../../cortex/search/keyword-index.ts";
import { kvTable } from "../../../platform/db/tables.ts";
import { UserError } from "../../../platform/errors.ts";
import type { SeekableFile } from "../../../platform/formats/zip.ts";
import { getAccountPlan } from "../../billing/limits.ts";
import { requireStorage } from "../../billing/storage.ts";
import { applyImportedConfig } from "../../config/config.ts";
import { config } from "../../config/tables.ts";
import type { Actor } from "../../interfaces/actor.ts";
import { listPortableKvs, listTables, type TablePolicy } from "../../interfaces/table-policy.ts";
import { fillAccount } from "../../lifecycle/lockout.ts";
import { openRuns } from "../../runs/runs.ts";
import { stopEveryJob } from "../../triggers/jobs.ts";
import { stopTurn } from "../../turn/end-turn.ts";
import { writeChunks } from "../../workspace/chunks.ts";
import { CONTENTS, MB, UNINDEXED_SHEET } from "./archive/format.ts";
import { Archive, type ArchiveLine } from "./archive/open.ts";
import { requireSameRoot } from "./archive/verify.ts";
import { afterOtherCalls, requireEmpty } from "./emptiness.ts";
import { checkReferences, importRow } from "./rows.ts";

interface Imported {
  root: string;
  entries: number;
  warnings: string[];
}

interface Importing {
  actor: Actor;
  archive: Archive;
  /** Lets the isolate's other accounts have a turn, and holds this one to its plan. */
  pause(): Promise<void>;
}

/** Messages are in an export twice, and JSON repeats its keys. */
const UNPACKED_PER_STORED = 4;
const INDEXED_AT_ONCE = 1000;
/** Of the sheets that the last transaction writes, which are held in memory. */
const MAX_HELD = 1000;

const Content = z.object({ key: z.int32(), part: z.enum(["bytes", "text"]), name: z.string() });

export async function importAccount(actor: Actor, file: SeekableFile, origin: string): Promise<Imported> {
  const archive = await Archive.open(file);
  requireFit(actor, archive);
  await archive.checkFiles();

  const pause = async (): Promise<void> => {
    requireStorage(actor);
    await scheduler.wait(1);
  };
  let warnings: string[] = [];
  await afterOtherCalls(actor, () => {
    requireEmpty(actor);
    return fillAccount(actor, async () => {
      const importing = { actor, archive, pause };
      await storeRows(importing, origin);
      await storeContents(importing);
      await replayJournal(importing);
      await indexHistory(importing);
      const storeLast = await holdLast(importing);
      return () => {
        storeLast();
        warnings = resume(actor);
      };
    });
  }).catch(asUserError);
  const { root, entries } = currentManifest(actor.db);
  return { root, entries, warnings };
}

function requireFit(actor: Actor, { manifest, unpackedBytes }: Archive): void {
  const { storageMb } = getAccountPlan(actor).limits;
  if (unpackedBytes > UNPACKED_PER_STORED * storageMb * MB) {
    throw new UserError(
      "too_large",
      `The export unpacks to ${Math.ceil(unpackedBytes / MB)} MB, which does not fit in the plan's ${storageMb} MB of storage.`,
    );
  }
  const tables = listTables(actor, "portable", "exportOnly", "derived", "excluded");
  const known = [...tables.map(({ table }) => getTableName(table)), CONTENTS, UNINDEXED_SHEET];
  const unknown = Object.keys(manifest.sheets).find(
    (sheet) => manifest.sheets[sheet]?.length && !known.includes(sheet),
  );
  if (unknown)
    throw new UserError(
      "invalid",
      `The export holds "${unknown}", which this Dormouse lacks. It needs updating.`,
    );
}

async function storeRows({ actor, archive, pause }: Importing, origin: string): Promise<void> {
  for (const rule of listTables(actor, "portable").filter(({ overwrites }) => !overwrites)) {
    const given = rule.table === config ? { origin } : undefined;
    for await (const page of archive.pages(getTableName(rule.table))) {
      actor.db.transaction(() => {
        for (const line of page) importRow(actor, rule, line, given);
      });
      await pause();
    }
  }
  for (const rule of listTables(actor, "portable").filter(({ references }) => references)) {
    checkReferences(actor.db, rule);
    await pause();
  }
}

async function storeContents({ actor, archive, pause }: Importing): Promise<void> {
  for await (const { fields } of archive.lines(CONTENTS)) {
    const { key, part, name } = Content.parse(fields);
    writeChunks(actor.db, key, part, Buffer.from((await archive.read(name)).buffer));
    await pause();
  }
}

async function replayJournal({ actor: { db }, archive, pause }: Importing): Promise<void> {
  let state = rebuildSlice(db);
  for (; state === "more"; state = rebuildSlice(db)) await pause();
  if (state !== "done") throw new UserError("invalid", `The journal does not verify. ${state.reason}`);
  requireSameRoot(archive, currentManifest(db));
}

async function indexHistory({ actor: { db }, archive, pause }: Importing): Promise<void> {
  const skipped = new Set<unknown>();
  for await (const { fields } of archive.lines(UNINDEXED_SHEET)) skipped.add(fields.seq);
  let count = 0;
  for (const message of everyMessage(db)) {
    if (isRecallable(message) && !skipped.has(message.seq)) indexMessages(db, [message]);
    if (++count % INDEXED_AT_ONCE === 0) await pause();
  }
  await pause();
}

/** What overwrites the account's own rows is written last, since undoing would not bring those back. */
async function holdLast({ actor, archive }: Importing): Promise<() => void> {
  const hold = async (sheet: string): Promise<ArchiveLine[]> => {
    for await (const page of archive.pages(sheet)) return Iterator.from(page).take(MAX_HELD).toArray();
    return [];
  };
  const rows = new Map<TablePolicy, ArchiveLine[]>();
  for (const rule of listTables(actor, "portable").filter(({ overwrites }) => overwrites))
    rows.set(rule, await hold(getTableName(rule.table)));
  const kvLines = await hold(getTableName(kvTable));
  const values = new Map(kvLines.map(({ fields }) => [fields.name, fields.value]));
  return () => {
    for (const [rule, lines] of rows) for (const line of lines) importRow(actor, rule, line);
    for (const { name, write } of listPortableKvs(actor)) {
      if (values.get(name) !== undefined) write(actor.db, values.get(name));
    }
  };
}

/** Turns that were under way go on in the account that they came from, so here they end. */
function resume(actor: Actor): string[] {
  const warnings = applyImportedConfig(actor);
  stopEveryJob(actor);
  for (const { id } of openRuns(actor.db)) stopTurn(actor, id);
  for (const { onImport } of actor.data) onImport?.(actor);
  actor.emit("filesChanged");
  actor.emit("maintenance");
  return warnings;
}

/** Rows that pass their checksums and still do not fit together were not written by Dormouse. */
function asUserError(error: unknown): never {
  if (error instanceof UserError) throw error;
  const cause = error instanceof z.ZodError ? z.prettifyError(error) : String(error);
  throw new UserError("invalid", `The export cannot be imported, and nothing was changed. ${cause}`);
}
