import { existsSync, rmSync } from "node:fs";
import { open, rename } from "node:fs/promises";
import { dirname } from "node:path";
import { Command } from "@commander-js/extra-typings";
import type { Api } from "../api.ts";
import { megabytes, openZip, verifyZip } from "../archive.ts";
import { connect } from "../connection.ts";
import { EXIT, Failure } from "../failure.ts";
import { print, progress } from "../output.ts";

export const exportCommand = new Command("export")
  .description("Save all that your account holds as a zip, and verify it")
  .argument("[file]", "where to save it", `dormouse-${new Date().toISOString().slice(0, 10)}.zip`)
  .option("--force", "replace the file if it exists")
  .action(async (file, { force }) => {
    if (existsSync(file) && !force) throw new Failure("usage", `${file} exists. --force replaces it.`);
    if (!existsSync(dirname(file))) throw new Failure("usage", `There is no folder ${dirname(file)}.`);
    // A failed download must not leave a partial file or overwrite the previous export.
    const draft = `${file}.${process.pid}.part`;
    process.once("exit", () => rmSync(draft, { force: true }));
    process.once("SIGINT", () => process.exit(EXIT.interrupted));
    await download(connect(), draft);
    const zip = await openZip(draft);
    const verified = await verifyZip(zip);
    await rename(draft, file);
    print(
      { file, bytes: zip.size, ...verified },
      `Saved ${file} (${megabytes(zip.size)}). The journal's root is ${verified.root}.`,
    );
  });

async function download(api: Api, path: string): Promise<void> {
  progress("Preparing the export");
  const reader = ((await api.send("GET /api/export")).body as ReadableStream<Uint8Array>).getReader();
  const output = await open(path, "wx", 0o600);
  try {
    for (let bytes = 0; ; ) {
      const { done, value } = await reader.read().catch((error: unknown) => api.lost(error));
      if (done) return;
      await output.appendFile(value);
      bytes += value.length;
      progress(`Downloaded ${megabytes(bytes)}`);
    }
  } finally {
    await output.close();
  }
}
