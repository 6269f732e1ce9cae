// All that a skill sees of the cortex. Every query here takes the conversation's view.
import { type Actor, buildRecallQuery } from "../../actor/index.ts";
import {
  composeRecall,
  findMemories,
  findStoredMemory,
  inView,
  isCurrent,
  keywords,
  MAIN_FIELD,
  type Memory,
  type MemoryFilter,
  type MemoryView,
  recall,
  renderMemory,
  type SearchQuery,
  withinBudget,
} from "../../cortex/index.ts";
import type { PlanSkill, Resolve } from "../script/skill.ts";
import type { ResolvedMemory } from "./slots.ts";

export interface MemoryReader {
  actor: Actor;
  view: MemoryView;
  windowTokens: number;
}

/** Types and tags are sifted after the search, so it has to reach further than any limit. */
const DEPTH = 50;
const DEFAULT_LIMIT = 3;
const MAX_FOUND = 20;
const BUNDLE_SHARE = 0.1;
const MAX_BUNDLE_TOKENS = 3000;

/** The memories of the types that a skill reads which bear on a request, and the hard rules that bind every skill. */
export async function bundleFor(
  reader: MemoryReader,
  skill: PlanSkill,
  prose: string,
): Promise<{ memories: Memory[]; rules: Memory[] }> {
  const { actor, view, windowTokens } = reader;
  const query = await buildRecallQuery(actor, prose);
  const { recalledMemories } = composeRecall(actor.db, view, { ...query, only: "memory" }, windowTokens);
  const composed = recalledMemories.flatMap(({ id, found }) => {
    const memory = findStoredMemory(actor.db, id);
    return memory && (found || memory.tier !== null) ? memory : [];
  });
  const candidates = [
    ...skill.tags.slice(0, MAX_FOUND).flatMap((tag) => listed(reader, { tag }).take(MAX_FOUND).toArray()),
    ...composed,
    ...recalled(reader, query),
  ].filter(
    (memory) =>
      memory.tier !== "rule" && skill.reads.includes(memory.type) && isCurrent(actor.db, memory, query.now),
  );
  const tokens = Math.min(MAX_BUNDLE_TOKENS, windowTokens * BUNDLE_SHARE);
  return {
    memories: withinBudget(distinct(candidates), { limit: MAX_FOUND, tokens, form: "medium" }).page,
    rules: composed.filter(({ tier }) => tier === "rule"),
  };
}

export async function resolveFrom(
  reader: MemoryReader,
  skill: PlanSkill,
  bundle: readonly Memory[],
  wanted: Resolve,
): Promise<ResolvedMemory[]> {
  const { through, type, tags, verb, near, limit = DEFAULT_LIMIT } = wanted;
  // The slot that was to say what to look for is empty. Whatever was found would be a guess.
  if (near?.trim() === "") return [];
  const fits = (memory: Memory): boolean =>
    (type ? memory.type === type : skill.reads.includes(memory.type)) &&
    tags.every((tag) => memory.head.tags.includes(tag)) &&
    (!verb || through === "context" || memory.head.frames.some((frame) => frame.verb === verb));
  const candidates = (await candidatesFor(reader, bundle, wanted)).filter(fits);
  if (through !== "resolve") return candidates.slice(0, Math.min(limit, MAX_FOUND)).map(toResolvedMemory);
  const words = keywords(near ?? "");
  const named = candidates.filter(
    ({ id, text }) => id === idIn(near) || new Set(keywords(text)).isSupersetOf(new Set(words)),
  );
  return named.length === 1 ? named.map(toResolvedMemory) : [];
}

export function toResolvedMemory({ id, version }: Memory): ResolvedMemory {
  const { data } = version;
  const main = (data as Record<string, unknown>)[MAIN_FIELD[data.type]];
  return {
    memory: id,
    text: renderMemory(version, "medium"),
    value: (data.type === "fact" && data.object) || String(main),
    untrusted: version.untrusted === true,
  };
}

async function candidatesFor(
  reader: MemoryReader,
  bundle: readonly Memory[],
  wanted: Resolve,
): Promise<Memory[]> {
  const { actor, view } = reader;
  const { through, type, tags, verb, near } = wanted;
  const id = idIn(near);
  if (id) {
    const memory = findStoredMemory(actor.db, id);
    return memory && inView(view, memory) && isCurrent(actor.db, memory, Date.now()) ? [memory] : [];
  }
  const found = near ? recalled(reader, await buildRecallQuery(actor, near)) : [];
  if (through === "context")
    return distinct([...found, ...(verb ? listed(reader, { verb }).take(DEPTH) : []), ...bundle]);
  return near ? found : listed(reader, { type, tag: tags[0], verb }).take(DEPTH).toArray();
}

function idIn(near = ""): string | undefined {
  return /^(?:matrix:\/\/\S*\/)?(m_[\da-f]{12})$/.exec(near.trim())?.[1];
}

function listed({ actor, view }: MemoryReader, filter: MemoryFilter): IteratorObject<Memory> {
  return findMemories(actor.db, view, { ...filter, validAt: new Date().toISOString() });
}

function recalled({ actor, view }: MemoryReader, query: Omit<SearchQuery, "limit">): Memory[] {
  return recall(actor.db, view, { ...query, only: "memory", limit: DEPTH }).flatMap((hit) =>
    hit.kind === "memory" && !hit.outdated ? hit.memory : [],
  );
}

function distinct(memories: readonly Memory[]): Memory[] {
  return [...new Map(memories.map((memory) => [memory.id, memory])).values()];
}
