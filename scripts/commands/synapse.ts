import { join } from "node:path";
import { parseArgs } from "node:util";
import { parsePort } from "../ports.ts";
import { DEFAULT_PREFIX, parseUrl } from "../synapse/appservice.ts";
import { localDirectory, startSynapse } from "../synapse/server.ts";
import { command } from "../system/command.ts";
import { addDevVars, ensureDevVars, formatSettings, readDevVars } from "../worker/dev-vars.ts";
import { DEFAULT_PORT } from "../worker/start-options.ts";

command(async (args) => {
  const { values } = parseArgs({
    args,
    options: {
      port: { type: "string", default: "8008" },
      url: { type: "string", default: `http://127.0.0.1:${DEFAULT_PORT}` },
    },
  });
  const appserviceUrl = parseUrl("--url", values.url);
  const synapse = await startSynapse({
    directory: localDirectory,
    port: parsePort(values.port),
    appserviceUrl,
  });
  offerSettings(synapse.settings);
  console.log(`
Synapse is running at ${synapse.url}, and logs to ${join(localDirectory, "homeserver.log")}.

1. In another terminal, start or restart Dormouse with \`npm start\`. Synapse expects it at
   ${appserviceUrl}; if it is elsewhere, run \`npm run synapse -- --url <address>\`.
2. In a Matrix client, create an account on the homeserver ${synapse.url}.
3. Create a room, invite @${DEFAULT_PREFIX}:${synapse.serverName}, and say hello once your agent has joined.
`);
  const status = await synapse.exited;
  if (status !== 0) throw new Error(`Synapse stopped with status ${status}.\n${synapse.lastOutput()}`);
});

/** Puts the settings in .dev.vars, unless it has another homeserver's. */
function offerSettings(settings: Record<string, string>): void {
  if (!readDevVars().AUTH_SECRET) ensureDevVars();
  const current = readDevVars();
  const hasMatrix = Object.entries(current).some(([name, value]) => name.startsWith("MATRIX_") && value);
  if (hasMatrix && current.MATRIX_AS_TOKEN !== settings.MATRIX_AS_TOKEN) {
    console.log(
      "\n.dev.vars has other MATRIX_* settings, which stay. To use this Synapse, replace them with:",
    );
    console.log(`\n${formatSettings(settings)}`);
  } else if (Object.entries(settings).some(([name, value]) => current[name] !== value)) {
    addDevVars(settings);
  }
}
