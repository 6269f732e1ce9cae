// Reads an `mcpServers` file, as Claude, Cursor, Cline, Gemini and VS Code write it.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { type ParseError, parse, printParseErrorCode, visit } from "jsonc-parser";
import { z } from "zod";
import { MAX_SERVERS, Offered } from "../../src/plugins/mcp/computers/wire.ts";
import { Failure } from "../failure.ts";

/** One server that may run. */
export interface Launch {
  name: string;
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
  timeoutSeconds: number;
  /** If absent, every tool is allowed except the excluded ones. */
  includeTools: string[] | undefined;
  excludeTools: string[];
}

export interface ServersFile {
  servers: Launch[];
  /** Notes on the parts of the file that have no effect. */
  notes: string[];
}

const Word = z.union([z.string(), z.number(), z.boolean()], "must be text").transform(String);
const Names = z.array(z.string()).optional();
const Entry = z.looseObject({
  command: z.string().trim().min(1).optional(),
  args: z.array(Word).default([]),
  env: z.record(z.string(), Word).default({}),
  cwd: z.string().default("."),
  disabled: z.boolean().default(false),
  enabled: z.boolean().default(true),
  timeout_seconds: z.coerce.number().pipe(Offered.shape.timeoutSeconds).default(60),
  type: z.unknown().optional(),
  includeTools: Names,
  excludeTools: Names,
  disabledTools: Names,
  url: z.unknown().optional(),
  httpUrl: z.unknown().optional(),
  serverUrl: z.unknown().optional(),
});
const Entries = z.record(z.string(), z.preprocess(withoutNulls, Entry)).optional();
const Document = z.object({ mcpServers: Entries, servers: Entries }, "must be an object with mcpServers");

/** `${NAME}`, `${env:NAME}` or `${NAME:-default}`. */
const VARIABLE = /\$\{(?:env:)?([^}]+?)(?::-([^}]*))?\}/g;

export function readServersFile(file: string): ServersFile {
  try {
    if (!existsSync(file)) throw new Error("There is no such file.");
    return serversIn(
      new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file)),
      dirname(resolve(file)),
    );
  } catch (error) {
    throw new Failure("usage", `${file}: ${(error as Error).message}`);
  }
}

/** Turns any name into a valid prefix for tool names. */
export function toLabel(name: string): string {
  const plain = name.normalize("NFKD").replace(/\p{M}/gu, "");
  return plain
    .replace(/[^\w-]+|__+/g, "-")
    .replace(/^[-_]+/, "")
    .replace(/^\d/, "mcp-$&")
    .slice(0, 32)
    .replace(/[-_]+$/, "");
}

function serversIn(text: string, folder: string): ServersFile {
  const { data, error } = Document.safeParse(parseJson(text));
  if (error) throw new Error(z.prettifyError(error));
  const entries = data.mcpServers ?? data.servers;
  if (!entries) throw new Error('It has no "mcpServers".');

  const found: ServersFile = { servers: [], notes: [] };
  for (const [key, entry] of Object.entries(entries)) {
    const name = toLabel(key);
    const skip = (reason: string): number => found.notes.push(`Skipping "${key}". ${reason}`);
    found.notes.push(...unknownKeys(key, entry));
    if (entry.disabled || !entry.enabled) skip("It is switched off.");
    else if (entry.command) found.servers.push(toLaunch(key, entry.command, entry, folder));
    else if (entry.url ?? entry.httpUrl ?? entry.serverUrl)
      skip("It is a remote server. Add it under mcp_servers in your configuration.");
    else throw new Error(`"${key}" has no "command".`);
    if (found.servers.filter((server) => server.name === name).length > 1)
      throw new Error(`"${key}" and another server would both be called ${name}. Rename one.`);
  }
  if (found.servers.length > MAX_SERVERS) throw new Error(`At most ${MAX_SERVERS} servers can be offered.`);
  return found;
}

/** Some installers write null for what they leave out. */
function withoutNulls(entry: unknown): unknown {
  if (typeof entry !== "object" || entry === null) return entry;
  return Object.fromEntries(Object.entries(entry).filter(([, value]) => value !== null));
}

/** Other apps' keys are ignored. A misspelling of one of ours is an error, since it may be meant to exclude a tool. */
function unknownKeys(server: string, entry: object): string[] {
  const known = Object.keys(Entry.shape);
  const letters = (key: string): string => key.toLowerCase().replace(/[^a-z]/g, "");
  return Object.keys(entry)
    .filter((key) => !known.includes(key))
    .map((key) => {
      const meant = known.find((other) => letters(other) === letters(key));
      if (meant) throw new Error(`"${server}" has "${key}". Write "${meant}".`);
      return `Ignoring "${key}" of "${server}".`;
    });
}

function toLaunch(key: string, command: string, entry: z.infer<typeof Entry>, folder: string): Launch {
  const name = toLabel(key);
  if (!name) throw new Error(`"${key}" needs a name with Latin letters, since tools are named after it.`);
  const variables: NodeJS.ProcessEnv = { userHome: homedir(), ...process.env };
  const fill = (text: string): string =>
    text.replace(VARIABLE, (whole, variable: string, fallback?: string) => {
      const value = variables[variable] || (fallback ?? variables[variable]);
      if (value === undefined)
        throw new Error(`"${key}" uses ${whole}, which is not set in the environment.`);
      return value;
    });
  const path = (text: string): string => fill(text).replace(/^~(?=$|[/\\])/, () => homedir());
  return {
    name,
    command: path(command),
    args: entry.args.map(path),
    env: Object.fromEntries(Object.entries(entry.env).map(([variable, text]) => [variable, fill(text)])),
    cwd: resolve(folder, path(entry.cwd)),
    timeoutSeconds: entry.timeout_seconds,
    includeTools: entry.includeTools,
    excludeTools: [...(entry.excludeTools ?? []), ...(entry.disabledTools ?? [])],
  };
}

/** Comments and trailing commas are allowed. A repeated key is not, since it could undo a `disabled`. */
function parseJson(text: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  const lineAt = (offset: number): string => `Line ${text.slice(0, offset).split("\n").length}`;
  const [first] = errors;
  if (first) throw new Error(`${lineAt(first.offset)} is not JSON (${printParseErrorCode(first.error)}).`);
  const seen = new Set<string>();
  visit(text, {
    onObjectProperty(key, offset, _length, _line, _column, parents) {
      const place = JSON.stringify([...parents(), key]);
      if (seen.has(place)) throw new Error(`${lineAt(offset)} gives "${key}" a second time.`);
      seen.add(place);
    },
  });
  return value;
}
