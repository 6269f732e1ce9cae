import { existsSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import {
  DEFAULT_PREFIX,
  matrixSettings,
  newTokens,
  parseUrl,
  registrationYaml,
} from "../synapse/appservice.ts";
import { command } from "../system/command.ts";
import { formatSettings } from "../worker/dev-vars.ts";

const USAGE = `Usage: npm run registration -- --server-name NAME --homeserver URL --url URL

  --server-name  What follows the colon in user ids, such as example.org
  --homeserver   Where Dormouse reaches the homeserver, such as https://matrix.example.org
  --url          Where the homeserver reaches Dormouse, such as https://dormouse.example.org
  --prefix       Names the users @PREFIX and @PREFIX_* (default: ${DEFAULT_PREFIX})
  --output       The file to write (default: registration.yaml)
  --force        Replace that file, and with it the tokens`;

const SERVER_NAME = /^([a-z0-9.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?$/i;

command(async (args) => {
  const { values } = parseArgs({
    args,
    options: {
      "server-name": { type: "string" },
      homeserver: { type: "string" },
      url: { type: "string" },
      prefix: { type: "string", default: DEFAULT_PREFIX },
      output: { type: "string", default: "registration.yaml" },
      force: { type: "boolean" },
      help: { type: "boolean" },
    },
  });
  if (values.help) return console.log(USAGE);
  const required = (name: "server-name" | "homeserver" | "url"): string => {
    if (!values[name]) throw new Error(`--${name} is missing.\n\n${USAGE}`);
    return values[name];
  };
  const appservice = {
    ...newTokens(),
    serverName: required("server-name"),
    homeserverUrl: parseUrl("--homeserver", required("homeserver")),
    url: parseUrl("--url", required("url")),
    prefix: values.prefix,
  };
  if (!SERVER_NAME.test(appservice.serverName)) {
    throw new Error(`--server-name must be a name such as example.org, not "${appservice.serverName}".`);
  }
  if (!/^[a-z0-9]+$/.test(values.prefix)) {
    throw new Error(`--prefix must be lower-case letters and digits, not "${values.prefix}".`);
  }

  const path = resolve(values.output);
  if (existsSync(path) && !values.force) {
    throw new Error(`${path} exists, and a homeserver may rely on its tokens. Pass --force to replace it.`);
  }
  // A file that is written over keeps its old mode.
  rmSync(path, { force: true });
  writeFileSync(path, registrationYaml(appservice), { mode: 0o600, flag: "wx" });

  console.log(`Wrote ${path}.
Copy it where Synapse can read it, list it under app_service_config_files in homeserver.yaml, and restart Synapse.
Then give Dormouse these settings, in .dev.vars or your deployment's file, start or deploy it again, and run \`npm run matrix-check\`:

${formatSettings(matrixSettings(appservice))}`);
});
