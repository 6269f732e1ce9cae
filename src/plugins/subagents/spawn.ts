import { z } from "zod";
import { matchesAny, type ToolContext, tool } from "../../actor/index.ts";
import { currentManifest, delegateView, verifyProof } from "../../cortex/index.ts";
import { type Helper, runHelpers } from "./helpers.ts";

const MAX_AT_ONCE = 6;
const MEMORIES_EACH = 10;

const Assignment = z.object({
  task: z
    .string()
    .trim()
    .min(1)
    .max(8000)
    .describe("All that it needs to know: it cannot see this conversation"),
  tools: z.array(z.string()).max(50).optional().describe("Some of your own; by default those that only read"),
});

export const spawn = tool({
  name: "spawn_subagents",
  description:
    "Hand separate parts of a job to helpers that work at once, each in a fresh window, and get their results.",
  onDemand: true,
  parameters: z.object({ agents: z.array(Assignment).min(1).max(MAX_AT_ONCE) }),
  effect: "write",
  // Each helper's calls are judged in its own turn.
  visible: () => true,
  repeatable: true,
  shared: true,
  async run(context, { agents }) {
    const helpers = agents.map((each, n) => ({ task: each.task, prepare: () => narrow(context, each, n) }));
    const results = await runHelpers(context, helpers);
    return {
      text: results.map(({ status, text }, n) => `Helper ${n + 1} (${status}):\n${text}`).join("\n\n"),
      untrusted: results.some(({ untrusted }) => untrusted),
      notes: results.flatMap(({ notes }) => notes),
    };
  },
});

/** A sub-agent gets some of its parent's tools and memories, and a scope of its own. */
function narrow(
  context: ToolContext,
  { task, tools: wanted }: z.infer<typeof Assignment>,
  n: number,
): ReturnType<Helper["prepare"]> {
  const { db } = context.actor;
  const unknown = wanted?.find((pattern) => !context.tools.some((own) => matchesAny([pattern], own.name)));
  if (unknown) throw new Error(`agents[${n}].tools: you have no tool "${unknown}" to hand on.`);
  const tools = context.tools
    .filter((own) => (wanted ? matchesAny(wanted, own.name) : own.effect === "read"))
    .map((own) => own.name);
  const { view, proof } = delegateView(db, context.view, {
    reads: [{ type: "constraint" }, { text: task }],
    writes: MEMORIES_EACH,
  });
  if (!verifyProof(currentManifest(db).root, proof))
    throw new Error("memory does not match its journal, so it cannot be handed on.");
  return { view, tools, scope: view.writes };
}
