import { z } from "zod";
import { extractUrls, getReplyTarget, tool } from "../../actor/index.ts";
import { correctPlan, MAX_WORDS, requestPlan } from "./actions.ts";
import { EXECUTE } from "./document/check.ts";
import { requirePlan } from "./store.ts";

export const coreExecute = tool({
  name: EXECUTE,
  description:
    "Have the user approve several actions before they run. Not for planning a trip or a diet: just answer those.",
  parameters: z.object({
    request: z
      .string()
      .pipe(z.string().trim().min(1).max(MAX_WORDS))
      .describe("With all it needs from this chat"),
    skill: z.string().optional().describe("If the user names one"),
    plan: z.string().optional().describe("Id of one that they answer or correct"),
  }),
  effect: "write",
  // A new plan is shown to the user. A correction could halt or alter one that they have accepted.
  visible: ({ actor }, { plan }) => !plan || requirePlan(actor.db, plan).accepted === null,
  onDemand: "a plan of actions that the user approves first",
  async run(context, { request: text, skill, plan: id }) {
    const { actor, agent, conversation, run } = context;
    const { setup } = conversation;
    if (setup?.parent || setup?.cause === "plan") throw new Error("a helper cannot ask for a plan.");
    const chosen = extractUrls(text).filter(context.isUserSuppliedUrl);
    const words = { text, by: "agent", untrusted: context.tainted(), chosen } as const;
    if (skill && !id) (await import("../skills/library.ts")).findSkill(actor, context, skill);
    const place = { origin: getReplyTarget(context).conversation, source: run.question };
    const plan = id
      ? correctPlan(actor, requirePlan(actor.db, id), words)
      : requestPlan(actor, place, words, { skill, agent: agent.name, model: setup?.model });
    return `${plan.id} is being drafted, and the user will be shown it next. Do not wait for it or do its work.`;
  },
});
