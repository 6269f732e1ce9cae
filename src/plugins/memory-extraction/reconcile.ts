// Asks the cheap model how new memories bear on older ones.
import { z } from "zod";
import { type Actor, askCheapModel, buildRecallQuery } from "../../actor/index.ts";
import {
  type Memory,
  type MemoryView,
  quoteLine,
  recall,
  renderMemory,
  significantWords,
} from "../../cortex/index.ts";
import type { MemoryCandidate } from "./extract.ts";

const NEIGHBOURS = 4;
const CLOSE_COSINE = 0.55;

const INSTRUCTIONS = `You compare new memories about a user with stored ones, and with new ones before them.
Answer with JSON alone: {"changes":[{"new":"id","old":"id","verdict":"","rest":[]}]}, leaving out pairs that have no bearing on each other. The verdict is:
"duplicate" if the old one says all that the new one does,
"supersedes" if the new one updates or corrects the old one. In "rest" put each other fact of the old one that still holds, as a sentence of its own, or it is lost,
"contradicts" if both cannot be true and it is unclear which is, or
"relates" if the new one adds to the old one.`;

const MemoryChange = z.object({
  new: z.string(),
  old: z.string(),
  verdict: z.enum(["duplicate", "supersedes", "contradicts", "relates"]),
  rest: z.array(z.string().trim().min(1).max(4000)).max(20).optional().catch(undefined),
});
export type MemoryChange = z.infer<typeof MemoryChange>;

/** `id` is a memory's, if the agent has stored it already, and otherwise stands for it in the model's answer. */
export interface NewMemory extends MemoryCandidate {
  id: string;
  stored: boolean;
}

/** Only trusted memories take part, so no outside text can steer what is replaced. */
export async function reconcile(
  actor: Actor,
  view: MemoryView,
  arrivals: readonly NewMemory[],
): Promise<MemoryChange[]> {
  const neighbours = new Map<string, Memory>();
  const compared = new Set<NewMemory>();
  for (const [position, arrival] of arrivals.entries()) {
    const stored = await findNeighbours(actor, view, arrival);
    for (const memory of stored) neighbours.set(memory.id, memory);
    const earlier = arrivals
      .slice(0, position)
      .filter(({ draft }) => draft.source !== arrival.draft.source && isClose(arrival.draft, draft));
    if (stored.length + earlier.length > 0) for (const each of [...earlier, arrival]) compared.add(each);
  }
  if (compared.size === 0) return [];

  const line = (id: string, version: Parameters<typeof renderMemory>[0]): string =>
    `- (${id}) ${quoteLine(renderMemory(version, "full"))}`;
  const fresh = arrivals.filter((arrival) => compared.has(arrival));
  const text = [
    "Stored:",
    ...neighbours
      .values()
      .filter(({ id }) => !fresh.some((each) => each.id === id))
      .map(({ id, version }) => line(id, version)),
    "New, oldest first:",
    ...fresh.map(({ id, draft }) => line(id, draft)),
  ].join("\n");
  const shape = z.object({ changes: z.array(z.unknown()) });
  const answer = await askCheapModel(actor, { cause: "write-back", system: INSTRUCTIONS, text, shape });
  const shown = new Set([...neighbours.keys(), ...fresh.map(({ id }) => id)]);
  return (answer?.changes ?? [])
    .flatMap((raw) => MemoryChange.safeParse(raw).data ?? [])
    .filter((change) => shown.has(change.old) && change.old !== change.new);
}

async function findNeighbours(actor: Actor, view: MemoryView, { id, draft }: NewMemory): Promise<Memory[]> {
  const query = await buildRecallQuery(actor, renderMemory(draft, "full"));
  const text = [query.text, ...(draft.terms ?? [])].join(" ");
  return recall(actor.db, view, { ...query, text, limit: 2 * NEIGHBOURS, only: "memory" })
    .flatMap((hit) =>
      hit.kind === "memory" && isClose(draft, hit.memory.version, hit.cosine) ? [hit.memory] : [],
    )
    .filter(
      (memory) => memory.id !== id && !memory.version.untrusted && memory.version.author !== "consolidation",
    )
    .slice(0, NEIGHBOURS);
}

/** "Has a Tesla" and "drives a Golf" meet only in their search terms. */
function isClose(a: NewMemory["draft"], b: NewMemory["draft"] | Memory["version"], cosine = 0): boolean {
  const first = significantWords(renderMemory(a, "full"));
  const second = significantWords(renderMemory(b, "full"));
  const withTerms = (words: Set<string>, terms: string[] = []): Set<string> =>
    words.union(significantWords(terms.join(" ")));
  const shared = withTerms(first, a.terms).intersection(withTerms(second, b.terms)).size;
  return cosine >= CLOSE_COSINE || (shared > 0 && shared >= Math.min(first.size, second.size) / 4);
}
