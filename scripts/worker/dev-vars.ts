import { randomBytes } from "node:crypto";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { root } from "../system/paths.ts";

export type Settings = Record<string, string | undefined>;

const path = join(root, ".dev.vars");

const MIN_SECRET_LENGTH = 32;

const TEMPLATE = `# Settings for local development. Keep this file out of git.
SIGNUP=open

# With no MODEL_BASE_URL, \`npm start\` runs a model on this machine: see docs/hosting/local-model.md.
# To use another, uncomment one group.

# OpenAI
# MODEL_BASE_URL=https://api.openai.com/v1
# MODEL_API_KEY=sk-...
# MODEL_MAIN=gpt-6-luna
# MODEL_EMBEDDING=text-embedding-3-small

# OpenRouter
# MODEL_BASE_URL=https://openrouter.ai/api/v1
# MODEL_API_KEY=sk-or-...
# MODEL_MAIN=openai/gpt-6-luna

# Ollama, started with OLLAMA_CONTEXT_LENGTH=32000
# MODEL_BASE_URL=http://127.0.0.1:11434/v1
# MODEL_API_KEY=ollama
# MODEL_MAIN=qwen3:8b
# MODEL_EMBEDDING=embeddinggemma

# Voice messages, transcribed on this machine: see docs/guides/voice.md.
# LOCAL_WHISPER=base
`;

export function readDevVars(): Settings {
  return existsSync(path) ? readSettings(path) : {};
}

/** Some editors start a file with a byte order mark, which would become part of the first name. */
export function readSettings(file: string): Settings {
  if (!existsSync(file)) throw new Error(`There is no file ${file}.`);
  return parseEnv(readFileSync(file, "utf8").replace(/^\uFEFF/, ""));
}

/** Leaves a complete file untouched, because wrangler reloads the Worker whenever it changes. */
export function ensureDevVars(overrides: Settings = {}): void {
  if (!existsSync(path)) append(TEMPLATE);
  const written = readDevVars();
  // A different AUTH_SECRET given for one run must not be saved as the key of the stored data.
  const isOtherSecret =
    written.AUTH_SECRET && overrides.AUTH_SECRET && written.AUTH_SECRET !== overrides.AUTH_SECRET;
  const added = {
    ...(!written.AUTH_SECRET && { AUTH_SECRET: newSecret() }),
    ...(!isOtherSecret && missingKey({ ...written, ...overrides })),
  };
  if (Object.keys(added).length > 0) addDevVars(added);
}

export function newSecret(): string {
  return randomBytes(32).toString("hex");
}

/**
 * The ENCRYPTION_KEY to add to settings that have none. An AUTH_SECRET that is in use has stood in for it, so that
 * becomes the key, and can be changed from then on.
 */
export function missingKey({ AUTH_SECRET, ENCRYPTION_KEY }: Settings): Settings {
  if (ENCRYPTION_KEY?.trim()) return {};
  if (!AUTH_SECRET?.trim()) return { ENCRYPTION_KEY: newSecret() };
  return AUTH_SECRET.trim().length < MIN_SECRET_LENGTH ? {} : { ENCRYPTION_KEY: AUTH_SECRET };
}

/** Of two lines with one name, the later wins. */
export function addDevVars(settings: Settings): void {
  append(`\n${formatSettings(settings)}\n`);
  console.log(`Wrote ${Object.keys(settings).join(", ")} to .dev.vars`);
}

export function formatSettings(settings: Settings): string {
  return Object.entries(settings)
    .map(([name, value]) => `${name}=${quote(value ?? "")}`)
    .join("\n");
}

/** Uses the least quoting with which each value is read back unchanged. */
function quote(value: string): string {
  const forms = ["", "'", "`", '"'].map((quote) => quote + value + quote);
  const form = forms.find((each) => parseEnv(`NAME=${each}`).NAME === value);
  if (form === undefined)
    throw new Error("A setting holds every kind of quote, so it cannot be written to a file.");
  return form;
}

function append(text: string): void {
  appendFileSync(path, text, { mode: 0o600 });
}
