import { globSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";

/**
 * Writes each copied database afresh from its rows. SQLite leaves erased bytes in free pages, between rows and in its
 * log, and workerd allows no way to clear them.
 */
export function rewriteDatabases(folder: string): void {
  for (const name of globSync("**/*.sqlite", { cwd: folder })) {
    const file = join(folder, name);
    try {
      vacuumInto(file, `${file}.fresh`);
    } catch (error) {
      throw new Error(`${name} could not be copied, so no backup was written: ${(error as Error).message}`);
    }
    renameSync(`${file}.fresh`, file);
  }
  for (const log of globSync("**/*.sqlite-{wal,shm,journal}", { cwd: folder })) rmSync(join(folder, log));
}

/** Unlike a plain VACUUM, this keeps every rowid. */
function vacuumInto(file: string, target: string): void {
  const db = new DatabaseSync(file);
  try {
    // A keyword index keeps erased words until its segments are merged, which the Worker may not have got to yet.
    for (const { name } of db.prepare("SELECT name FROM sqlite_schema WHERE sql LIKE '%USING fts5%'").all())
      db.exec(`INSERT INTO "${name}" ("${name}") VALUES ('optimize')`);
    db.prepare("VACUUM INTO ?").run(target);
  } finally {
    db.close();
  }
}
