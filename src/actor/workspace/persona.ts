import { Buffer } from "node:buffer";
import type { Database } from "../../platform/db/database.ts";
import { mark } from "../../platform/db/kv.ts";
import { MARKDOWN } from "./content.ts";
import { PERSONA } from "./paths.ts";
import { findFile, insertFile, textOf } from "./store.ts";

const SEEDS: Record<(typeof PERSONA)[number], string> = {
  "SOUL.md": "Be warm, direct and curious. Say so when you are unsure.\n",
  "AGENTS.md": "Read a file before you change it. Name the file or page that an answer comes from.\n",
};

export const seeded = mark<true>("persona-seeded");

/**
 * Called when the workspace is first used, so that a new user's first turn writes nothing for it.
 * An import may have brought these files without the mark, and they are kept.
 */
export function seedPersona(db: Database): void {
  if (seeded.read(db)) return;
  db.transaction(() => {
    seeded.write(db, true);
    for (const path of PERSONA.filter((each) => !findFile(db, each)))
      insertFile(
        db,
        path,
        { type: MARKDOWN, bytes: Buffer.from(SEEDS[path]) },
        { uploaded: false, untrusted: false },
      );
  });
}

/** Whether a file is one of the persona's, as every account begins with it. */
export function isSeed(path: string, bytes: Buffer): boolean {
  return PERSONA.some((name) => name === path && bytes.equals(Buffer.from(SEEDS[name])));
}

export function readPersona(db: Database): { path: string; text: string; untrusted: boolean }[] {
  if (!seeded.read(db)) return PERSONA.map((path) => ({ path, text: SEEDS[path], untrusted: false }));
  return PERSONA.flatMap((path) => findFile(db, path) ?? []).map((file) => ({
    ...file,
    text: file.fault ? `[It cannot be read. ${file.fault}]` : textOf(db, file),
  }));
}
