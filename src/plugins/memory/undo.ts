import type { Actor } from "../../actor/interfaces/actor.ts";
import { quote } from "../../actor/approvals/track-change.ts";
import type { Undoable } from "../../actor/interfaces/undoable.ts";
import { eraseMemory } from "../../cortex/erase/erase.ts";
import { render } from "../../cortex/memory/forms.ts";
import { edgesOf, sourcesOf, unlink } from "../../cortex/memory/graph.ts";
import { type Edge, type Memory, storedMemory } from "../../cortex/journal/projection.ts";
import { amendMemory, linkMemories, reviseMemory } from "../../cortex/memory/memories.ts";
import { OWNER } from "../../cortex/scope.ts";

interface MemoryState extends Pick<Memory, "version" | "head"> {
  /** What write-back has put in its place. The agent's links are changes of their own. */
  successors: string[];
}

export const undoableMemory: Undoable<MemoryState> = {
  kind: "memory",
  read({ db }, id) {
    const memory = storedMemory(db, id);
    if (!memory) return null;
    const successors = sourcesOf(db, "supersedes", id).filter(
      ({ version }) => version.author === "write-back",
    );
    return { version: memory.version, head: memory.head, successors: successors.map((each) => each.id) };
  },
  compared: ({ version, head, successors }) => [claimOf(version), settingsOf(head), successors],
  describe(_actor, id, before, after) {
    const [was, now] = [before, after].map((state) => state && quote(render(state.version, "full")));
    if (!before || !after) return `Remembered ${now} (${id}).`;
    const { tombstoned, pinned, importance, tags, frames } = after.head;
    const differs = (key: keyof Memory["head"]): boolean => !isSame(before.head[key], after.head[key]);
    const parts = [
      !isSame(claimOf(before.version), claimOf(after.version)) &&
        (was === now ? `changed to ${quote(JSON.stringify(claimOf(after.version)))}` : `rewritten to ${now}`),
      differs("tombstoned") && (tombstoned ? "retired" : "brought back"),
      differs("pinned") && (pinned ? "pinned" : "unpinned"),
      differs("importance") && `importance set to ${importance}`,
      differs("tags") && `tags set to ${quote(tags.join(", "))}`,
      differs("frames") && `shown for ${quote(frames.map(({ ref }) => ref).join(", "))}`,
    ];
    return `Memory ${was} (${id}): ${parts.filter(Boolean).join(", ")}.`;
  },
  restore({ db }, id, before) {
    const now = storedMemory(db, id);
    if (!now) return;
    if (!before) {
      // Erasing would retire what it supersedes.
      for (const edge of edgesOf(db, id)) unlink(db, OWNER, edge);
      return eraseMemory(db, id);
    }
    if (!isSame(claimOf(before.version), claimOf(now.version))) reviseMemory(db, OWNER, id, before.version);
    if (!isSame(settingsOf(before.head), settingsOf(now.head))) amendMemory(db, OWNER, id, before.head);
  },
};

const LINK_EFFECTS: Partial<Record<Edge["type"], string>> = {
  supersedes: "Replaced",
  tombstones: "Retired",
};

export const undoableLink: Undoable<Edge> = {
  kind: "link",
  read: ({ db }, ref) => edgesOf(db, parseLink(ref).to).find((edge) => linkRef(edge) === ref) ?? null,
  compared: linkRef,
  describe(actor, ref, _before, after) {
    const { from, type, to } = parseLink(ref);
    const link = `${nameMemory(actor, from)} ${type.replace("_", " ")} ${nameMemory(actor, to)}`;
    return `${after ? `${LINK_EFFECTS[type] ?? "Linked"} a memory` : "Removed a link"}: ${link}.`;
  },
  restore: ({ db }, ref, before) => (before ? linkMemories : unlink)(db, OWNER, parseLink(ref)),
};

export function linkRef({ from, type, to }: Edge): string {
  return `${from} ${type} ${to}`;
}

function parseLink(ref: string): Edge {
  const [from = "", type, to = ""] = ref.split(" ");
  return { from, type: type as Edge["type"], to };
}

function nameMemory({ db }: Actor, id: string): string {
  return `${quote(storedMemory(db, id)?.text ?? "")} (${id})`;
}

/** Write-back adds search terms in a version of their own, which changes nothing that the user would call a change. */
function claimOf({ data, confidence, validFrom, validUntil, untrusted }: Memory["version"]): object {
  return { validFrom, validUntil, confidence, ...data, untrusted };
}

function settingsOf({ scope, importance, tags, frames, pinned, tombstoned }: Memory["head"]): unknown[] {
  return [scope, importance, tags, frames, pinned, tombstoned];
}

function isSame(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}
