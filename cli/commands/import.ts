import { Command } from "@commander-js/extra-typings";
import { megabytes, openZip, verifyZip } from "../archive.ts";
import { connect } from "../connection.ts";
import { note, print, progress } from "../output.ts";

export const importCommand = new Command("import")
  .description("Bring an export into your account, which must be empty")
  .argument("<file>")
  .action(async (file) => {
    const api = connect();
    const zip = await openZip(file);
    await verifyZip(zip);
    progress(`Importing ${megabytes(zip.size)}`);
    const result = await api.json("POST /api/import", { body: zip }).finally(() => progress(""));
    print(result, `Imported. The journal's root is ${result.root}.`);
    for (const warning of result.warnings) note(warning);
  });
