import { z } from "zod";
import type { Memory } from "../../../cortex/journal/projection.ts";
import { renderMemory } from "../../../cortex/memory/forms.ts";
import { MAX_HOPS, walkGraph } from "../../../cortex/memory/graph.ts";
import { listMemoryVersions } from "../../../cortex/memory/memories.ts";
import { toRecalledMemory } from "../../../cortex/recall/compose.ts";
import { findMemories, MemoryFilter, withinBudget } from "../../../cortex/recall/find.ts";
import { hitLine, memoryLine } from "../../../cortex/recall/lines.ts";
import { isHitUntrusted, recall } from "../../../cortex/recall/recall.ts";
import { tool } from "../../interfaces/tool.ts";
import { buildRecallQuery } from "../../models/embedding.ts";
import { readVersionSource, sourceInWords } from "./response-schemas.ts";

const HITS = 10;
const LIST = { limit: 40, tokens: 1500, form: "short" } as const;
const VERSIONS_SHOWN = 5;
const Day = z.string().pipe(MemoryFilter.shape.since.unwrap()).optional();

export const memoryRecall = tool({
  name: "memory_recall",
  description: "Search memories and past chats. It matches words, so add synonyms and translations.",
  parameters: z.object({ query: z.string().min(1).max(2000) }),
  effect: "read",
  forTeams: true,
  surface: "search",
  shared: true,
  async run({ actor, view, noteRecalled: offer }, { query }) {
    const asked = await buildRecallQuery(actor, query);
    const hits = recall(actor.db, view, { ...asked, limit: HITS });
    for (const hit of hits) if (hit.kind === "memory") offer(toRecalledMemory(hit));
    return {
      text: hits.map((hit) => hitLine(hit, asked)).join("\n") || "Nothing found.",
      untrusted: hits.some(isHitUntrusted),
    };
  },
});

export const memoryList = tool({
  name: "memory_list",
  description: "List memories, newest first. Dates are YYYY-MM-DD.",
  onDemand: true,
  parameters: z.object({
    type: MemoryFilter.shape.type,
    tag: MemoryFilter.shape.tag,
    since: Day,
    until: Day,
  }),
  effect: "read",
  forTeams: true,
  surface: "search",
  shared: true,
  run({ actor: { db }, view }, filter) {
    const { page, more } = withinBudget(findMemories(db, view, filter), LIST);
    const line = (memory: Memory): string =>
      `${memoryLine(memory, LIST.form)} ${sourceInWords({ ...readVersionSource(db, view, memory.version), message: undefined })}`;
    const text = [...page.map(line), ...(more ? ["There are more."] : [])].join("\n") || "Nothing found.";
    return { text, untrusted: page.some(({ version }) => version.untrusted) };
  },
});

export const memoryRead = tool({
  name: "memory_read",
  description: "Read a memory in full, with its source, history and links.",
  onDemand: true,
  parameters: z.object({ id: z.string(), hops: z.number().min(1).max(MAX_HOPS).multipleOf(1).default(1) }),
  effect: "read",
  forTeams: true,
  surface: "search",
  shared: true,
  run(context, { id, hops }) {
    const { db } = context.actor;
    const { view, tools } = context;
    // Recall lists memories and messages together, so a model may pass the id of either.
    if (/^\W*said_\d/i.test(id)) {
      const reader = tools.find(({ name }) => name === "conversation_read");
      if (!reader) throw new Error(`${id} is a message, and you have no tool that reads messages.`);
      return reader.run(context, { id });
    }
    const { memories, edges } = walkGraph(db, view, id, { direction: "both", hops });
    const [memory, ...linked] = memories as [Memory, ...Memory[]];
    const { importance, tags, pinned, tombstoned } = memory.head;
    // Earlier versions may be from before the owner moved it to where others can read.
    const versions = listMemoryVersions(db, memory, view.writes === "owner" ? VERSIONS_SHOWN : 1).reverse();
    const flags = [pinned && "pinned", tombstoned && "retired"].filter(Boolean);
    const text = [
      [memory.type, `importance ${importance}`, ...flags, ...tags.map((tag) => `#${tag}`)].join(", "),
      ...versions.map((version, age) => {
        const text = renderMemory(version, age === 0 ? "full" : "short");
        return `Version ${version.number}, ${sourceInWords(readVersionSource(db, view, version))}: ${text}`;
      }),
      ...edges.slice(0, LIST.limit).map(({ from, type, to }) => `${from} ${type} ${to}`),
      ...withinBudget(linked, LIST).page.map((other) => memoryLine(other, LIST.form)),
    ].join("\n");
    const quoted = [...versions, ...linked.map(({ version }) => version)];
    return { text, untrusted: quoted.some(({ untrusted }) => untrusted) };
  },
});
