import { z } from "zod";
import {
  derived,
  mayUseFileTool,
  type Plugin,
  resultLimit,
  type TurnContext,
  type TurnExtras,
  tool,
} from "../../actor/index.ts";
import { clipToTokens, estimateTokens } from "../../cortex/index.ts";
import { basesSection, getBases, scheduleIndexing } from "./bases.ts";
import { KnowledgeQuery, knowledgeEndpoints } from "./endpoints.ts";
import { indexEraser, indexingJob } from "./indexing.ts";
import { type Hit, searchBases } from "./search.ts";
import { documents, passages } from "./tables.ts";

const HITS = 6;
const NOTE_TOKENS = 40;
const LIST_SHARE = 0.03;

export const knowledgeSearch = tool({
  name: "knowledge_search",
  description: "Search the user's knowledge bases of documents by keywords. Cite what you use.",
  parameters: z.object({
    query: KnowledgeQuery,
    base: z.string().optional().describe("All of them if left out"),
  }),
  effect: "read",
  surface: "search",
  run(context, { query, base }) {
    const own = getBases(context.actor, context.agent.knowledge_bases);
    const bases = own.filter(({ name }) => !base || name === base);
    if (bases.length === 0)
      throw new Error(`base: must be one of ${own.map(({ name }) => name).join(", ")}.`);
    const { hits, pending, unreadable } = searchBases(context.actor, bases, query, HITS);
    let room = resultLimit(context) - NOTE_TOKENS;
    const fitting = hits.filter((hit, rank) => {
      room -= estimateTokens(show(hit)) + 1;
      return rank === 0 || room >= 0;
    });
    const parts = [
      ...fitting.map(show),
      hits.length === 0 && "Nothing matches. Try other words.",
      pending > 0 && `[Files that are still being indexed: ${pending}.]`,
      unreadable > 0 && `[Files that cannot be read: ${unreadable}.]`,
    ];
    return {
      text: parts.filter(Boolean).join("\n\n"),
      untrusted: fitting.some(({ file }) => file.untrusted),
    };
  },
});

export const knowledge: Plugin = {
  name: "knowledge",
  config: [basesSection],
  jobs: [indexingJob],
  data: { tables: [documents, passages].map((table) => derived(table, { erase: indexEraser })) },
  on: {
    prepareTurn: prepareKnowledgeTurn,
    filesChanged(actor) {
      if (getBases(actor).length > 0) scheduleIndexing(actor);
    },
  },
  http: { endpoints: knowledgeEndpoints },
};

function prepareKnowledgeTurn(context: TurnContext): TurnExtras | undefined {
  const bases = mayUseFileTool(context, knowledgeSearch.name)
    ? getBases(context.actor, context.agent.knowledge_bases)
    : [];
  if (bases.length === 0) return undefined;
  const share = Math.max(15, (context.windowTokens * LIST_SHARE) / bases.length);
  const lines = bases.map(({ name, description }) =>
    clipToTokens(`- ${name}${description ? `: ${description}` : ""}`, share),
  );
  return {
    tools: [knowledgeSearch],
    instructions: [
      `Call ${knowledgeSearch.name} with a query to look in these knowledge bases:`,
      ...lines,
    ].join("\n"),
  };
}

function show({ citation, offset, heading, text }: Hit): string {
  const context = heading && !text.includes(heading) && !citation.includes(heading) ? `${heading}\n` : "";
  return `[${citation}] (offset ${offset})\n${context}${text}`;
}
