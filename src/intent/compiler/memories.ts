// All that a skill sees of the cortex. Every query here takes the conversation's view.
import type { Actor } from "../../actor/interfaces/actor.ts";
import { queryFor } from "../../actor/prompt/recall-query.ts";
import { inView } from "../../cortex/access.ts";
import { compose } from "../../cortex/recall/compose.ts";
import { isCurrent } from "../../cortex/memory/validity.ts";
import { type Filter, findMemories, withinBudget } from "../../cortex/recall/find.ts";
import { render } from "../../cortex/memory/forms.ts";
import { type Memory, storedMemory } from "../../cortex/journal/projection.ts";
import { MAIN_FIELD } from "../../cortex/memory/memory-types.ts";
import { recall } from "../../cortex/recall/recall.ts";
import type { View } from "../../cortex/scope.ts";
import type { Query } from "../../cortex/search/match.ts";
import { keywords } from "../../cortex/search/text/words.ts";
import type { Resolve, Skill } from "../script/skill.ts";
import type { Found } from "./slots.ts";

export interface Reader {
  actor: Actor;
  view: View;
  windowTokens: number;
}

/** Types and tags are sifted after the search, so it has to reach further than any limit. */
const DEPTH = 50;
const DEFAULT_LIMIT = 3;
const MOST_FOUND = 20;
const BUNDLE_SHARE = 0.1;
const MOST_BUNDLE_TOKENS = 3000;

/** The memories of the types that a skill reads which bear on a request, and the hard rules that bind every skill. */
export async function bundleFor(
  reader: Reader,
  skill: Skill,
  prose: string,
): Promise<{ memories: Memory[]; rules: Memory[] }> {
  const { actor, view, windowTokens } = reader;
  const query = await queryFor(actor, prose);
  const composed = compose(actor.db, view, { ...query, only: "memory" }, windowTokens).offers.flatMap(
    ({ id, found }) => {
      const memory = storedMemory(actor.db, id);
      return memory && (found || memory.tier !== null) ? memory : [];
    },
  );
  const candidates = [
    ...skill.tags.slice(0, MOST_FOUND).flatMap((tag) => listed(reader, { tag }).take(MOST_FOUND).toArray()),
    ...composed,
    ...recalled(reader, query),
  ].filter(
    (memory) =>
      memory.tier !== "rule" && skill.reads.includes(memory.type) && isCurrent(actor.db, memory, query.now),
  );
  const tokens = Math.min(MOST_BUNDLE_TOKENS, windowTokens * BUNDLE_SHARE);
  return {
    memories: withinBudget(distinct(candidates), { limit: MOST_FOUND, tokens, form: "medium" }).page,
    rules: composed.filter(({ tier }) => tier === "rule"),
  };
}

export async function resolveFrom(
  reader: Reader,
  skill: Skill,
  bundle: readonly Memory[],
  wanted: Resolve,
): Promise<Found[]> {
  const { through, type, tags, verb, near, limit = DEFAULT_LIMIT } = wanted;
  // The slot that was to say what to look for is empty. Whatever was found would be a guess.
  if (near?.trim() === "") return [];
  const fits = (memory: Memory): boolean =>
    (type ? memory.type === type : skill.reads.includes(memory.type)) &&
    tags.every((tag) => memory.head.tags.includes(tag)) &&
    (!verb || through === "context" || memory.head.frames.some((frame) => frame.verb === verb));
  const candidates = (await candidatesFor(reader, bundle, wanted)).filter(fits);
  if (through !== "resolve") return candidates.slice(0, Math.min(limit, MOST_FOUND)).map(foundOf);
  const words = keywords(near ?? "");
  const named = candidates.filter(
    ({ id, text }) => id === idIn(near) || new Set(keywords(text)).isSupersetOf(new Set(words)),
  );
  return named.length === 1 ? named.map(foundOf) : [];
}

export function foundOf({ id, version }: Memory): Found {
  const { data } = version;
  const main = (data as Record<string, unknown>)[MAIN_FIELD[data.type]];
  return {
    memory: id,
    text: render(version, "medium"),
    value: (data.type === "fact" && data.object) || String(main),
    untrusted: version.untrusted === true,
  };
}

async function candidatesFor(reader: Reader, bundle: readonly Memory[], wanted: Resolve): Promise<Memory[]> {
  const { actor, view } = reader;
  const { through, type, tags, verb, near } = wanted;
  const id = idIn(near);
  if (id) {
    const memory = storedMemory(actor.db, id);
    return memory && inView(view, memory) && isCurrent(actor.db, memory, Date.now()) ? [memory] : [];
  }
  const found = near ? recalled(reader, await queryFor(actor, near)) : [];
  if (through === "context")
    return distinct([...found, ...(verb ? listed(reader, { verb }).take(DEPTH) : []), ...bundle]);
  return near ? found : listed(reader, { type, tag: tags[0], verb }).take(DEPTH).toArray();
}

function idIn(near = ""): string | undefined {
  return /^(?:matrix:\/\/\S*\/)?(m_[\da-f]{12})$/.exec(near.trim())?.[1];
}

function listed({ actor, view }: Reader, filter: Filter): IteratorObject<Memory> {
  return findMemories(actor.db, view, { ...filter, validAt: new Date().toISOString() });
}

function recalled({ actor, view }: Reader, query: Omit<Query, "limit">): Memory[] {
  return recall(actor.db, view, { ...query, only: "memory", limit: DEPTH }).flatMap((hit) =>
    hit.kind === "memory" && !hit.outdated ? hit.memory : [],
  );
}

function distinct(memories: readonly Memory[]): Memory[] {
  return [...new Map(memories.map((memory) => [memory.id, memory])).values()];
}
