// What other assistants may do with this memory. None of it erases, so whatever they do can be undone.
import type { ToolAnnotations } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { type Actor, buildRecallQuery, parseInput, requireStorage } from "../../actor/index.ts";
import {
  amendMemory,
  createMemory,
  findDuplicate,
  findMemories,
  hitLine,
  MAIN_FIELD,
  type Memory,
  MemoryData,
  type MemoryDraft,
  MemoryFilter,
  memoryLine,
  PRIVATE_VIEW,
  recall,
  requireMemory,
  reviseMemory,
  withinBudget,
} from "../../cortex/index.ts";
import { UserError } from "../../platform/index.ts";
import { changeWithNotice } from "./changes.ts";

export interface ServedTool<Input = unknown> {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  annotations: ToolAnnotations;
  run(actor: Actor, input: Input): string | Promise<string>;
}

const READS = { readOnlyHint: true, openWorldHint: false };
const ADDS = { destructiveHint: false, idempotentHint: true, openWorldHint: false };
const CHANGES = { destructiveHint: true, openWorldHint: false };
const LIST = { limit: 50, tokens: 8000, form: "medium" } as const;

const Statement = z.string().trim().min(1).max(4000).describe("One sentence that stands on its own");
const Id = z.string().max(100).describe("As recall shows it, such as m_1a2b3c");

const served = <Input>(tool: ServedTool<Input>): ServedTool => tool;

export const TOOLS: readonly ServedTool[] = [
  served({
    name: "recall",
    description: "Search the user's memories, and their past conversations with Dormouse.",
    input: z.object({ query: z.string().trim().min(1).max(2000), limit: z.int().min(1).max(50).default(10) }),
    annotations: READS,
    async run(actor, { query, limit }) {
      const hits = recall(actor.db, PRIVATE_VIEW, { ...(await buildRecallQuery(actor, query)), limit });
      return hits.map((hit) => hitLine(hit, { text: query })).join("\n") || "Nothing found.";
    },
  }),
  served({
    name: "list_memories",
    description: "List the user's memories, newest first.",
    input: z.object({
      type: MemoryFilter.shape.type,
      before: z.int().positive().optional().describe("To go on from an earlier list"),
    }),
    annotations: READS,
    run({ db }, { type, before }) {
      const { page, more } = withinBudget(findMemories(db, PRIVATE_VIEW, { type }, before), LIST);
      const lines = page.map((memory) => memoryLine(memory, LIST.form));
      if (more) lines.push(`There are more. Call this again with before: ${page.at(-1)?.key}.`);
      return lines.join("\n") || "Nothing found.";
    },
  }),
  served({
    name: "remember",
    description: "Store something lasting about the user, for later conversations with any assistant.",
    input: z.object({ statement: Statement }),
    annotations: ADDS,
    run(actor, { statement }) {
      const draft = buildDraft({ type: "fact" }, statement);
      const known = findDuplicate(actor.db, PRIVATE_VIEW, draft);
      if (known) return `Already remembered as ${known.id}.`;
      requireStorage(actor);
      const id = createMemory(actor.db, PRIVATE_VIEW, draft);
      actor.emit("maintenance");
      return `Remembered as ${id}.`;
    },
  }),
  served({
    name: "correct",
    description: "Replace what a memory says. The earlier version stays in its history.",
    input: z.object({ id: Id, statement: Statement }),
    annotations: CHANGES,
    run(actor, { id, statement }) {
      const { data, validFrom, validUntil } = changeable(actor, id).version;
      requireStorage(actor);
      // A fact's structured fields describe its old statement.
      const draft = buildDraft(data.type === "fact" ? { type: "fact" } : data, statement);
      changeWithNotice(actor, id, () =>
        reviseMemory(actor.db, PRIVATE_VIEW, id, { ...draft, validFrom, validUntil }),
      );
      actor.emit("maintenance");
      return `Corrected ${id}.`;
    },
  }),
  served({
    name: "retire",
    description: "Take a memory out of use. Only the user can erase it, in Dormouse.",
    input: z.object({ id: Id }),
    annotations: CHANGES,
    run(actor, { id }) {
      changeWithNotice(actor, changeable(actor, id).id, () =>
        amendMemory(actor.db, PRIVATE_VIEW, id, { tombstoned: true }),
      );
      return `Retired ${id}.`;
    },
  }),
];

/** We cannot know what the other assistant has read, so its text is untrusted. */
function buildDraft(base: Pick<MemoryData, "type">, statement: string): MemoryDraft {
  const data = parseInput(MemoryData, { ...base, [MAIN_FIELD[base.type]]: statement });
  return { data, author: "agent", untrusted: true };
}

function changeable({ db }: Actor, id: string): Memory {
  const memory = requireMemory(db, PRIVATE_VIEW, id, "change");
  if (memory.tier === null || memory.tier === "outcome") return memory;
  throw new UserError("forbidden", `${id} is pinned, so only the user can change it, in Dormouse.`);
}
