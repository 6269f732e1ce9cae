import { copyFileSync, existsSync, fsyncSync, openSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { archiveCommand } from "../hosting/archive-command.ts";
import { DATA_USAGE, dataIn, servingProcess } from "../hosting/data.ts";
import { rewriteDatabases } from "../hosting/rewrite.ts";
import { snapshot } from "../hosting/snapshot.ts";
import { run } from "../system/children.ts";
import { typed } from "../system/paths.ts";
import { scratchFolder } from "../system/scratch.ts";

const USAGE = `Usage: ${typed("backup")} FILE.tar.gz [options]

Saves the databases and settings of a self-hosted Dormouse, whether or not it is running.

${DATA_USAGE}`;

archiveCommand(USAGE, async (file, data) => {
  if (!existsSync(data.objects))
    throw new Error(`${data.folder} holds no Dormouse. Give its folder with --data.`);
  if (existsSync(file)) throw new Error(`${file} exists. A backup replaces nothing, so choose another name.`);
  if (!existsSync(dirname(file))) throw new Error(`There is no folder ${dirname(file)}.`);

  process.umask(0o077);
  const copy = dataIn(scratchFolder(`${file}.part-`));
  copyFileSync(data.settings, copy.settings);
  snapshot(data.objects, copy.objects, servingProcess(data));
  rewriteDatabases(copy.objects);
  const archive = join(copy.folder, "archive");
  await run("tar", ["-czf", archive, "-C", copy.folder, basename(copy.settings), basename(copy.objects)]);
  // On the disk before it has its name, so that a power cut leaves no backup that is only half there.
  fsyncSync(openSync(archive, "r+"));
  renameSync(archive, file);
  console.log(`Wrote ${file}. It holds everyone's data and the secrets, so keep it as safe as the server.`);
});
