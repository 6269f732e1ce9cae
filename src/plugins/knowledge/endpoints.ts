import { z } from "zod";
import { endpoint } from "../../actor/index.ts";
import { UserError } from "../../platform/index.ts";
import { getBases } from "./bases.ts";
import { needsIndexing, survey } from "./indexing.ts";
import { searchBases } from "./search.ts";

export const KnowledgeQuery = z.string().trim().min(1).max(1000);

export const knowledgeEndpoints = [
  endpoint({
    method: "get",
    path: "/api/knowledge",
    summary: "Say how far each knowledge base is indexed, and which of its files cannot be read",
    scope: "files:read",
    response: z.object({
      knowledge_bases: z.array(
        z.object({
          name: z.string(),
          folder: z.string(),
          indexed: z.number().describe("Files"),
          pending: z.number(),
          passages: z.number(),
          failed: z.array(z.object({ path: z.string(), cause: z.string() })),
        }),
      ),
    }),
    run(actor) {
      const members = Map.groupBy(survey(actor).members, ({ base }) => base);
      return {
        knowledge_bases: getBases(actor).map(({ name, folder }) => {
          const own = members.get(name) ?? [];
          return {
            name,
            folder,
            indexed: own.filter(({ document }) => document?.done).length,
            pending: own.filter(needsIndexing).length,
            passages: own.reduce((sum, { document }) => sum + (document?.passages ?? 0), 0),
            failed: own.flatMap(({ file: { path, fault } }) => (fault ? { path, cause: fault } : [])),
          };
        }),
      };
    },
  }),
  endpoint({
    method: "get",
    path: "/api/knowledge/search",
    summary: "Search the knowledge bases as the agent does",
    scope: "files:read",
    query: z.object({
      q: KnowledgeQuery,
      base: z.string().optional().describe("All of them if left out"),
      limit: z.coerce.number().int().min(1).max(50).default(10),
    }),
    response: z.object({
      hits: z.array(
        z.object({
          base: z.string(),
          path: z.string(),
          citation: z.string(),
          heading: z.string().describe("The headings above the passage, or its table's header row"),
          text: z.string(),
        }),
      ),
      pending: z.number().describe("Files that are still being indexed"),
    }),
    run(actor, { query: { q, base, limit } }) {
      const bases = getBases(actor, base ? [base] : undefined);
      if (base && bases.length === 0)
        throw new UserError("not_found", `There is no knowledge base "${base}".`);
      const { hits, pending } = searchBases(actor, bases, q, limit);
      return {
        hits: hits.map(({ base, file, citation, heading, text }) => ({
          base,
          path: file.path,
          citation,
          heading,
          text,
        })),
        pending,
      };
    },
  }),
];
