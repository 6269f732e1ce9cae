import { existsSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { checkRegistration } from "../synapse/check.ts";
import { localDirectory } from "../synapse/server.ts";
import { command } from "../system/command.ts";

const DEFAULT_FILE = "registration.yaml";

const USAGE = `Usage: npm run matrix-check -- [FILE] [--url URL]

  FILE   The registration that Synapse was given (default: ${DEFAULT_FILE}, or else that of \`npm run synapse\`)
  --url  Where this machine reaches Dormouse, if not at the registration's url`;

command(async (args) => {
  const { values, positionals } = parseArgs({
    args,
    options: { url: { type: "string" }, help: { type: "boolean" } },
    allowPositionals: true,
  });
  if (values.help) return void console.log(USAGE);
  const [given] = positionals;
  const file = (given ? [given] : [DEFAULT_FILE, join(localDirectory, DEFAULT_FILE)]).find(existsSync);
  if (!file) {
    throw new Error(
      `There is no ${given ?? DEFAULT_FILE}. Name the file that Synapse was given, or write one with \`npm run registration\`.`,
    );
  }
  const faults = await checkRegistration(file, values.url);
  for (const { kind, message } of faults) console.error(`Wrong ${kind}: ${message}`);
  if (faults.length > 0) return 1;
  console.log("The tokens, URLs and namespace are right, and each side reaches the other.");
  return 0;
});
