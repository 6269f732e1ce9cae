import { hash } from "../../platform/hash.ts";
import { commitConfig, currentConfig } from "../config/config.ts";
import {
  applyMergePatch,
  type ConfigPath,
  diffConfig,
  formatPath,
  patchAt,
  walkStrings,
} from "../config/diff.ts";
import {
  type ConfigDocument,
  findConfigVersion,
  listConfigVersions,
  rewriteConfigVersion,
} from "../config/versions.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { ErasedItem, Eraser } from "../interfaces/eraser.ts";

type Touches = (text: string) => boolean;

/** A line that goes, or the news that a whole entry does. */
interface Loss {
  path: ConfigPath;
  what: string;
}

const WHOLE_ENTRY = "the whole entry goes, since it cannot do without that text";

/** The keys that hold people's words. Names and addresses stay: the rest of the document refers to them. */
const PROSE = new Set(["display_name", "role", "instructions", "description", "prompt", "text"]);

/** Every kept version loses the lines, so that restoring one cannot bring them back. */
export const configEraser: Eraser = {
  *find(actor, { touches }) {
    const { db } = actor;
    const documentOf = (version: number): ConfigDocument => findConfigVersion(db, version)?.document ?? {};
    const touched = listConfigVersions(db)
      .map(({ version }) => version)
      .filter((version) => proseIn(documentOf(version), touches).length > 0);
    if (touched.length === 0) return;
    const current = currentConfig(actor).document;
    const items = new Map<string, ErasedItem>();
    for (const document of [current, ...touched.map(documentOf)]) {
      const age = document === current ? "" : " (in an earlier version)";
      for (const { path, what } of without(actor, document, touches).losses) {
        const id = `config:${hash("setting", formatPath(path), what).slice(0, 8)}`;
        if (!items.has(id))
          items.set(id, { kind: "setting", id, text: `${formatPath(path)}${age}: ${what}` });
      }
    }
    // One match erases them all, so that they make one new version.
    for (const item of items.values()) yield { item, erase() {} };
    yield {
      erase() {
        // As a version of its own, so that a client that still holds the words has a stale ETag.
        const before = currentConfig(actor).document;
        const { document } = without(actor, before, touches);
        commitConfig(actor, { document, changes: diffConfig(before, document) }, "forgetting");
        for (const version of touched)
          rewriteConfigVersion(db, version, without(actor, documentOf(version), touches).document);
      },
    };
  },
};

function proseIn(document: ConfigDocument, touches: Touches): [ConfigPath, string][] {
  return [...walkStrings(document)].filter(([path, text]) => PROSE.has(String(path.at(-1))) && touches(text));
}

/** A text that loses every line goes. If it was required, as a webhook's prompt is, its entry goes with it. */
function without(
  { sections }: Actor,
  document: ConfigDocument,
  touches: Touches,
): { document: ConfigDocument; losses: Loss[] } {
  let cleaned = document;
  const losses: Loss[] = [];
  for (const [path, text] of proseIn(document, touches)) {
    const section = sections.find(({ key }) => key === path[0]);
    const lines = text.split("\n");
    const rest = lines.filter((line) => !touches(line)).join("\n");
    const edits = [
      ...(rest.trim() && !touches(rest) ? [{ at: path, value: rest }] : []),
      ...path.map((_, up) => ({ at: path.slice(0, path.length - up), value: null })),
    ];
    for (const { at, value } of edits) {
      const attempt = applyMergePatch(cleaned, patchAt(at, value)) as ConfigDocument;
      const parsed = section?.schema.safeParse(attempt[section.key]);
      if (parsed?.error) continue;
      cleaned = section ? { ...attempt, [section.key]: parsed?.data } : attempt;
      const lost = lines.filter((line) => (value === null ? line.trim() : touches(line)));
      losses.push(...lost.map((what) => ({ path, what })));
      if (at.length < path.length) losses.push({ path: at, what: WHOLE_ENTRY });
      break;
    }
  }
  return { document: cleaned, losses };
}
