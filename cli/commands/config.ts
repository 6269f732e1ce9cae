import type { Buffer } from "node:buffer";
import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { Command } from "@commander-js/extra-typings";
import { stringify } from "yaml";
import type { ConfigPlan } from "../../web/api/routes.ts";
import type { Api } from "../api.ts";
import { connect } from "../connection.ts";
import { Failure } from "../failure.ts";
import { note, print, printFailure } from "../output.ts";
import { watch } from "../watch.ts";

const WATCH_SECONDS = 0.25;

export const config = new Command("config").description("Read and change the configuration");

config
  .command("get")
  .description("Print the configuration as YAML, or one part of it")
  .argument("[path]", "such as agents.assistant")
  .action(async (path) => {
    let value = await connect().json("GET /api/config");
    for (const key of path?.split(".") ?? []) {
      if (!(value instanceof Object && Object.hasOwn(value, key)))
        throw new Failure("failed", `Nothing is set at ${path}.`, "not_found");
      value = Reflect.get(value, key);
    }
    print(value, stringify(value, { lineWidth: 0 }).replace(/\n$/, ""));
  });

config
  .command("apply")
  .description("Replace the configuration with a file's, and show what that changes")
  .argument("<file>", "YAML or JSON, or - for stdin")
  .option("--dry-run", "change nothing")
  .option("--watch", "do it again whenever the file is saved")
  .action(async (file, { dryRun = false, watch: watching }) => {
    if (watching && file === "-") throw new Failure("usage", "--watch needs a file.");
    const api = connect();
    const document = file === "-" ? await buffer(process.stdin) : await read(file);
    if (!watching) return apply(api, document, dryRun);

    note(`Watching ${file}. Press Ctrl-C to stop.`);
    let seen = document;
    let judged: Buffer | undefined;
    await watch(WATCH_SECONDS, async () => {
      const before = seen;
      seen = await read(file);
      // A half-saved file can be a valid configuration, so wait until two reads give the same text.
      if (!seen.equals(before) || judged?.equals(seen)) return;
      await apply(api, seen, dryRun).catch((failure: Failure) => {
        if (failure.code !== "invalid" && failure.code !== "too_large") throw failure;
        printFailure(failure);
      });
      judged = seen;
    });
  });

/** The change applies only to the version that was compared, so the difference shown is accurate. */
async function apply(api: Api, document: Buffer, dryRun: boolean): Promise<void> {
  const body = new Blob([new Uint8Array(document)], { type: "application/yaml" });
  const { version, changes } = (await api.json("PUT /api/config", {
    query: { dry_run: "true" },
    body,
  })) as ConfigPlan;
  if (changes.length === 0) return print({ applied: false, version, changes }, "Nothing would change.");
  const lines = changes.flatMap(({ path, before, after }) => [
    ...(before === undefined ? [] : [`- ${path}: ${JSON.stringify(before)}`]),
    ...(after === undefined ? [] : [`+ ${path}: ${JSON.stringify(after)}`]),
  ]);
  if (dryRun)
    return print({ applied: false, version, changes }, [...lines, "Nothing was applied."].join("\n"));
  const answer = await api.send("PUT /api/config", {
    body,
    headers: { "if-match": `"${version}"` },
  });
  const applied = Number(answer.headers.get("ETag")?.match(/\d+/)?.[0]);
  print(
    { applied: true, version: applied, changes },
    [...lines, `Applied as version ${applied}.`].join("\n"),
  );
}

function read(file: string): Promise<Buffer> {
  return readFile(file).catch(({ code }: NodeJS.ErrnoException) => {
    throw new Failure("failed", `${file} cannot be read (${code}).`);
  });
}
