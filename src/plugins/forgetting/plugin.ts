import { z } from "zod";
import type { Actor } from "../../actor/actor.ts";
import { endpoint } from "../../actor/endpoint.ts";
import { forgetFromTurn, planForgetting } from "../../actor/forget.ts";
import { type Plugin, tool } from "../../actor/plugin.ts";
import { parseArguments, unansweredCalls } from "../../agent/transcript.ts";
import { requireMemory } from "../../cortex/access.ts";
import type { Target } from "../../cortex/forgetting.ts";
import { hash } from "../../cortex/hash.ts";
import { quoted } from "../../cortex/lines.ts";
import { Refusal } from "../../cortex/refusal.ts";
import { OWNER } from "../../cortex/scope.ts";
import { forgetCommand } from "./command.ts";
import { MOST_UNCONFIRMED, tally } from "./tally.ts";

const NAME = "memory_forget";
const ITEMS_SHOWN = 100;

const Request = z.strictObject({
  id: z.string().min(1).max(300).optional().describe("Of a memory or a message"),
  text: z.string().trim().min(2).max(4000).optional().describe("A phrase: whatever contains it is erased"),
  preview: z.boolean().optional().describe("Only shows what would go"),
});

const Result = z.object({
  erased: z.int().describe("How many things were erased, or in a preview would be"),
  preview: z.boolean(),
  items: z
    .array(z.object({ kind: z.string(), id: z.string(), text: z.string() }))
    .describe(`In a preview, the first ${ITEMS_SHOWN}`),
});

export const memoryForget = tool({
  name: NAME,
  description: "Erase for good. This ends your turn, so call it last.",
  parameters: z.object({
    ...Request.shape,
    confirm: z.string().optional(),
  }),
  effect: "destructive",
  confirms: true,
  ungrantable: "when-tainted",
  run({ actor, conversation, run, steps }, { preview, confirm = "", ...request }) {
    if (conversation.setup?.cause) throw new Error("only the user's own conversation can forget things.");
    // The turn ends here, so the calls that the model made alongside this one are taken along, or named as not run.
    const others = unansweredCalls(steps).slice(1);
    const requests = others.flatMap(
      (call) => (call.name === NAME && Request.strip().safeParse(parseArguments(call)).data) || [],
    );
    const targets = [request, ...requests.filter((other) => !other.preview)].map(targetOf);
    const items = planForgetting(actor, targets).items.filter((item) => item.run !== run.id);
    if (items.length === 0) return "Nothing holds that, so nothing was erased.";

    const codeAt = (question: number): string =>
      `${question}-${hash("forget", actor.id, question, JSON.stringify(targets)).slice(0, 6)}`;
    const shownAt = Number.parseInt(confirm, 10);
    const confirmed = shownAt < run.question && confirm === codeAt(shownAt);
    if (preview || (items.length > MOST_UNCONFIRMED && !confirmed)) {
      const lines = [
        `Nothing was erased yet. It would erase ${tally(items)}, such as:`,
        ...items.slice(0, MOST_UNCONFIRMED).map(({ text }) => `- ${quoted(text)}`),
        `Show the user. If their next message agrees, call this again with confirm "${codeAt(run.question)}".`,
      ];
      return {
        text: lines.join("\n"),
        untrusted: items.slice(0, MOST_UNCONFIRMED).some((item) => item.untrusted !== false),
      };
    }
    const unrun =
      others.length >= targets.length
        ? " I did nothing else that it asked for, so please ask for that again."
        : "";
    forgetFromTurn(
      actor,
      targets,
      run,
      `Forgotten: ${tally(items)}, and your message asking for it.${unrun}`,
    );
    return "Forgotten.";
  },
});

export const forgetting: Plugin = {
  tools: [memoryForget],
  commands: [forgetCommand],
  endpoints: [
    endpoint({
      method: "post",
      path: "/api/forget",
      summary: "Erase by phrase or by id, from every table and index",
      body: Request,
      response: Result,
      run: (actor, { body }) => forget(actor, targetOf(body), body.preview ?? false),
    }),
    endpoint({
      method: "delete",
      path: "/api/memories/{id}",
      summary: "Erase a memory, with what it superseded and the messages it came from",
      params: z.object({ id: z.string() }),
      response: Result,
      run: (actor, { params }) => forget(actor, { id: requireMemory(actor.db, OWNER, params.id).id }, false),
    }),
  ],
};

function forget(actor: Actor, target: Target, preview: boolean): z.infer<typeof Result> {
  const { items, erase } = planForgetting(actor, [target]);
  if (!preview) erase();
  const shown = preview ? items.slice(0, ITEMS_SHOWN).map(({ kind, id, text }) => ({ kind, id, text })) : [];
  return { erased: items.length, preview, items: shown };
}

function targetOf({ id, text }: z.infer<typeof Request>): Target {
  if (id !== undefined && text === undefined) return { id };
  if (text !== undefined && id === undefined) return { phrase: text };
  throw new Refusal("invalid", "Give exactly one of id and text.");
}
