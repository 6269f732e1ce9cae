import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { waitForPort } from "../ports.ts";
import { root } from "../system/paths.ts";
import { type Service, startService } from "../system/service.ts";
import { DEFAULT_PREFIX, matrixSettings, newTokens, registrationYaml, type Tokens } from "./appservice.ts";
import { homeserverYaml, loggingYaml } from "./homeserver.ts";
import { ensureSynapse } from "./install.ts";

export interface SynapseOptions {
  /** Holds the homeserver's state and homeserver.log. The same directory gives the same homeserver again. */
  directory: string;
  port: number;
  /** Where Synapse reaches Dormouse. */
  appserviceUrl: string;
  /** The registration of a second appservice, as YAML. */
  otherRegistration?: string;
}

export interface Synapse extends Pick<Service, "stop" | "exited" | "lastOutput"> {
  url: string;
  serverName: string;
  /** The MATRIX_* settings that connect Dormouse to it. */
  settings: Record<string, string>;
}

interface Secrets extends Tokens {
  signingKey: string;
}

const serverName = "localhost";

/** Where `npm run synapse` keeps its homeserver. */
export const localDirectory: string = join(root, ".cache/synapse");

/** Starts a Synapse on 127.0.0.1 with Dormouse registered, installing it first if need be. */
export async function startSynapse({ port, appserviceUrl, ...options }: SynapseOptions): Promise<Synapse> {
  const python = await ensureSynapse();
  await waitForPort(port);
  const directory = resolve(options.directory);
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  const { signingKey, ...tokens } = secretsIn(directory);
  const url = `http://127.0.0.1:${port}`;
  const appservice = {
    ...tokens,
    serverName,
    homeserverUrl: url,
    url: appserviceUrl,
    prefix: DEFAULT_PREFIX,
  };

  const config = join(directory, "homeserver.yaml");
  const registrations = Object.entries({
    [join(directory, "registration.yaml")]: registrationYaml(appservice),
    ...(options.otherRegistration && { [join(directory, "other.yaml")]: options.otherRegistration }),
  });
  for (const [path, yaml] of registrations) writeFileSync(path, yaml, { mode: 0o600 });
  const homeserver = {
    directory,
    port,
    serverName,
    signingKey,
    registrations: registrations.map(([path]) => path),
  };
  writeFileSync(config, homeserverYaml(homeserver), { mode: 0o600 });
  writeFileSync(join(directory, "logging.yaml"), loggingYaml(directory));

  const { stop, exited, lastOutput } = await startService({
    name: "Synapse",
    program: python,
    args: ["-m", "synapse.app.homeserver", "--config-path", config],
    healthUrl: `${url}/_matrix/client/versions`,
  });
  return { url, serverName, settings: matrixSettings(appservice), stop, exited, lastOutput };
}

function secretsIn(directory: string): Secrets {
  const path = join(directory, "secrets.json");
  if (!existsSync(path)) {
    const secrets: Secrets = {
      ...newTokens(),
      signingKey: randomBytes(32).toString("base64").replace("=", ""),
    };
    writeFileSync(path, JSON.stringify(secrets), { mode: 0o600 });
  }
  return JSON.parse(readFileSync(path, "utf8")) as Secrets;
}
