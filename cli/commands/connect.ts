import { hostname } from "node:os";
import { Command } from "@commander-js/extra-typings";
import type { Launch } from "../connect/servers-file.ts";
import { connect as signedInApi } from "../connection.ts";
import { Failure } from "../failure.ts";
import { note, print, table } from "../output.ts";

export const connect = new Command("connect")
  .description("Offer this computer's stdio MCP servers to your agents, until interrupted")
  .argument("<file>", 'a JSON file with "mcpServers"')
  .option("--name <name>", "what to call this computer", hostname().split(".")[0])
  .option("--dry-run", "show what would run, and start nothing")
  .action(async (file, { name = "", dryRun }) => {
    // The other commands should not wait for the SDK to load.
    const { toLabel, readServersFile } = await import("../connect/servers-file.ts");
    const { servers, notes } = readServersFile(file);
    for (const text of notes) note(text);
    if (servers.length === 0) throw new Failure("usage", `${file} has no server to run.`);
    if (dryRun) return show(servers);

    const { Bridge } = await import("../connect/bridge.ts");
    const [drain, abort] = [new AbortController(), new AbortController()];
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"])
      process.on(signal, () => (drain.signal.aborted ? abort : drain).abort());
    await new Bridge(signedInApi(), toLabel(name) || "computer", servers).run(drain.signal, abort.signal);
  });

/** The values in `env` are often secrets. */
function show(servers: readonly Launch[]): void {
  print(
    { servers: servers.map((server) => ({ ...server, env: Object.keys(server.env) })) },
    table(servers.map(({ name, command, args }) => [name, [command, ...args].join(" ")])),
  );
}
