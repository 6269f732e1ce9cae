import { existsSync, globSync, mkdirSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { archiveCommand } from "../hosting/archive-command.ts";
import { DATA_USAGE, type Data, dataIn } from "../hosting/data.ts";
import { run } from "../system/children.ts";
import { typed } from "../system/paths.ts";
import { scratchFolder } from "../system/scratch.ts";

const USAGE = `Usage: ${typed("restore")} FILE.tar.gz [options]

Checks a backup, and unpacks it into a new or empty folder.

${DATA_USAGE}`;

archiveCommand(USAGE, async (file, data) => {
  if (!existsSync(file)) throw new Error(`There is no file ${file}.`);
  if (existsSync(data.folder) && readdirSync(data.folder).some((name) => name !== "lost+found"))
    throw new Error(
      `${data.folder} is not empty. Stop Dormouse and move it aside, or give another with --data.`,
    );

  process.umask(0o077);
  mkdirSync(data.folder, { recursive: true });
  // Inside the folder, which may be a disk of its own, so that moving it into place is only a rename.
  const unpacked = dataIn(scratchFolder(join(data.folder, "part-")));
  await run("tar", ["-xzf", file, "--no-same-owner", "-C", unpacked.folder]).catch(() => {
    throw new Error(`${file} is cut off, damaged, or not a backup. Nothing was restored.`);
  });
  const count = checkDatabases(unpacked);
  writeFileSync(data.restored, "");
  renameSync(unpacked.settings, data.settings);
  renameSync(unpacked.objects, data.objects);
  console.log(
    `Restored ${count} databases to ${data.folder}. Start it with \`${typed("serve")} --data ${data.folder}\`.`,
  );
});

function checkDatabases({ settings, objects }: Data): number {
  if (!existsSync(settings) || !existsSync(objects))
    throw new Error("The archive is not a backup of Dormouse. Nothing was restored.");
  const files = globSync("**/*.sqlite", { cwd: objects });
  const damaged = files.find((file) => !isSound(join(objects, file)));
  if (damaged) throw new Error(`The backup's ${damaged} is damaged. Nothing was restored.`);
  return files.length;
}

function isSound(file: string): boolean {
  const db = new DatabaseSync(file);
  try {
    return db.prepare("PRAGMA quick_check").get()?.quick_check === "ok";
  } catch {
    return false;
  } finally {
    db.close();
  }
}
