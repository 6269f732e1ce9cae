import { Buffer } from "node:buffer";
import type { Database } from "../../platform/db/database.ts";
import { kv } from "../../platform/db/kv.ts";
import { MARKDOWN } from "./content.ts";
import { PERSONA_FILES } from "./paths.ts";
import { findFile, insertFile, readFileText } from "./store.ts";

const SEEDS: Record<(typeof PERSONA_FILES)[number], string> = {
  "SOUL.md": "Be warm, direct and curious. Say so when you are unsure.\n",
  "AGENTS.md": "Read a file before you change it. Name the file or page that an answer comes from.\n",
};

export const personaSeeded = kv<true>("persona-seeded");

/**
 * Called when the workspace is first used, so that a new user's first turn writes no files. Files that an import has
 * brought are kept.
 */
export function seedPersona(db: Database): void {
  if (personaSeeded.read(db)) return;
  db.transaction(() => {
    personaSeeded.write(db, true);
    for (const path of PERSONA_FILES.filter((each) => !findFile(db, each))) {
      const content = { type: MARKDOWN, bytes: Buffer.from(SEEDS[path]) };
      insertFile(db, path, content, { uploaded: false, untrusted: false });
    }
  });
}

/** Whether a file is one of the persona's, as every account begins with it. */
export function isDefaultPersona(path: string, bytes: Buffer): boolean {
  return PERSONA_FILES.some((name) => name === path && bytes.equals(Buffer.from(SEEDS[name])));
}

export function readPersona(db: Database): { path: string; text: string; untrusted: boolean }[] {
  if (!personaSeeded.read(db))
    return PERSONA_FILES.map((path) => ({ path, text: SEEDS[path], untrusted: false }));
  return PERSONA_FILES.flatMap((path) => findFile(db, path) ?? []).map((file) => ({
    ...file,
    text: file.fault ? `[It cannot be read. ${file.fault}]` : readFileText(db, file),
  }));
}
