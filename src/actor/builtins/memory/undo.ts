import { eraseMemory } from "../../../cortex/erase/erase.ts";
import { type Edge, findStoredMemory, type Memory } from "../../../cortex/journal/projection.ts";
import { renderMemory } from "../../../cortex/memory/forms.ts";
import { listEdgeSources, listEdges, removeEdge } from "../../../cortex/memory/graph.ts";
import { amendMemory, linkMemories, reviseMemory } from "../../../cortex/memory/memories.ts";
import { OWNER_VIEW } from "../../../cortex/scope.ts";
import { quoteUntrusted } from "../../approvals/track-change.ts";
import type { Actor } from "../../interfaces/actor.ts";
import type { Undoable } from "../../interfaces/undoable.ts";

interface MemoryState extends Pick<Memory, "version" | "head"> {
  /** What write-back has put in its place. The agent's links are changes of their own. */
  successors: string[];
}

export const undoableMemory: Undoable<MemoryState> = {
  kind: "memory",
  read({ db }, id) {
    const memory = findStoredMemory(db, id);
    if (!memory) return null;
    const successors = listEdgeSources(db, "supersedes", id).filter(
      ({ version }) => version.author === "write-back",
    );
    return { version: memory.version, head: memory.head, successors: successors.map((each) => each.id) };
  },
  compared: ({ version, head, successors }) => [getClaim(version), getHeadSettings(head), successors],
  describe(_actor, id, before, after) {
    const [was, now] = [before, after].map(
      (state) => state && quoteUntrusted(renderMemory(state.version, "full")),
    );
    if (!before || !after) return `Remembered ${now} (${id}).`;
    const { tombstoned, pinned, importance, tags, frames } = after.head;
    const differs = (key: keyof Memory["head"]): boolean => !isSame(before.head[key], after.head[key]);
    const parts = [
      !isSame(getClaim(before.version), getClaim(after.version)) &&
        (was === now
          ? `changed to ${quoteUntrusted(JSON.stringify(getClaim(after.version)))}`
          : `rewritten to ${now}`),
      differs("tombstoned") && (tombstoned ? "retired" : "brought back"),
      differs("pinned") && (pinned ? "pinned" : "unpinned"),
      differs("importance") && `importance set to ${importance}`,
      differs("tags") && `tags set to ${quoteUntrusted(tags.join(", "))}`,
      differs("frames") && `shown for ${quoteUntrusted(frames.map(({ ref }) => ref).join(", "))}`,
    ];
    return `Memory ${was} (${id}): ${parts.filter(Boolean).join(", ")}.`;
  },
  restore({ db }, id, before) {
    const now = findStoredMemory(db, id);
    if (!now) return;
    if (!before) {
      // Erasing would retire what it supersedes.
      for (const edge of listEdges(db, id)) removeEdge(db, OWNER_VIEW, edge);
      return eraseMemory(db, id);
    }
    if (!isSame(getClaim(before.version), getClaim(now.version)))
      reviseMemory(db, OWNER_VIEW, id, before.version);
    if (!isSame(getHeadSettings(before.head), getHeadSettings(now.head)))
      amendMemory(db, OWNER_VIEW, id, before.head);
  },
};

const LINK_EFFECTS: Partial<Record<Edge["type"], string>> = {
  supersedes: "Replaced",
  tombstones: "Retired",
};

export const undoableLink: Undoable<Edge> = {
  kind: "link",
  read: ({ db }, ref) => listEdges(db, parseLink(ref).to).find((edge) => linkRef(edge) === ref) ?? null,
  compared: linkRef,
  describe(actor, ref, _before, after) {
    const { from, type, to } = parseLink(ref);
    const link = `${nameMemory(actor, from)} ${type.replace("_", " ")} ${nameMemory(actor, to)}`;
    return `${after ? `${LINK_EFFECTS[type] ?? "Linked"} a memory` : "Removed a link"}: ${link}.`;
  },
  restore: ({ db }, ref, before) => (before ? linkMemories : removeEdge)(db, OWNER_VIEW, parseLink(ref)),
};

export function linkRef({ from, type, to }: Edge): string {
  return `${from} ${type} ${to}`;
}

function parseLink(ref: string): Edge {
  const [from = "", type, to = ""] = ref.split(" ");
  return { from, type: type as Edge["type"], to };
}

function nameMemory({ db }: Actor, id: string): string {
  return `${quoteUntrusted(findStoredMemory(db, id)?.text ?? "")} (${id})`;
}

/** Write-back adds search terms in a version of their own, which changes nothing that the user would call a change. */
function getClaim({ data, confidence, validFrom, validUntil, untrusted }: Memory["version"]): object {
  return { validFrom, validUntil, confidence, ...data, untrusted };
}

function getHeadSettings({ scope, importance, tags, frames, pinned, tombstoned }: Memory["head"]): unknown[] {
  return [scope, importance, tags, frames, pinned, tombstoned];
}

function isSame(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}
