import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { formatSettings, missingKey, newSecret, readSettings, type Settings } from "../worker/dev-vars.ts";

const TEMPLATE = `# Dormouse's settings: see docs/reference/settings.md. Keep this file secret, and keep a copy.

# Where people reach it, such as https://dormouse.example.org
PUBLIC_URL=

# "invite" or "open"
SIGNUP=invite

# An OpenAI-compatible endpoint, such as https://api.openai.com/v1
MODEL_BASE_URL=
MODEL_API_KEY=
MODEL_MAIN=
`;

export function newSecrets(): Settings {
  return { AUTH_SECRET: newSecret(), ENCRYPTION_KEY: newSecret() };
}

/** Writes one to fill in if there is none. Empty settings are left out. */
export function openSettings(file: string): Settings {
  if (!existsSync(file)) {
    writeFileSync(file, TEMPLATE, { mode: 0o600 });
    console.log(`Wrote ${file}. Name your model in it.`);
  }
  return Object.fromEntries(Object.entries(readSettings(file)).filter(([, value]) => value?.trim()));
}

/** Adds whichever of the two secrets is missing. */
export function withSecrets(file: string, settings: Settings): Settings {
  const added = { ...(!settings.AUTH_SECRET && { AUTH_SECRET: newSecret() }), ...missingKey(settings) };
  if (Object.keys(added).length === 0) return settings;
  appendFileSync(file, `\n${formatSettings(added)}\n`);
  console.log(`Wrote ${Object.keys(added).join(" and ")} to ${file}`);
  return { ...settings, ...added };
}
