import { z } from "zod";
import {
  type Approval,
  buildDelegateView,
  describeAgent,
  findCallApproval,
  getDelegator,
  listRunApprovals,
  MAX_TEAM_SIZE,
  matchesAny,
  mergeQuestions,
  pendingApprovals,
  readQuestions,
  requireAgent,
  type ToolContext,
  type TurnContext,
  type TurnExtras,
  tool,
} from "../../actor/index.ts";
import { shortId } from "../../platform/index.ts";
import { DELEGATE_TOOL, type Helper, isDeepest, runHelpers } from "./helpers.ts";

const BRIEFS = {
  agent: `With ${DELEGATE_TOOL} you can hand work to these agents. They cannot see this conversation:`,
  coordinate: `You lead a team. Split the work, hand each part to the member that fits it with ${DELEGATE_TOOL}, and put their results together into one answer. The members are:`,
  collaborate:
    "You speak for a team, whose members each answer the user's message. Merge their answers into one, and say where they disagree or failed. The members are:",
};

const Part = z.object({
  agent: z.string(),
  task: z.string().trim().max(8000).optional().describe("The user's message if left out"),
});

export const delegateTool = tool({
  name: DELEGATE_TOOL,
  description: "Hand work to other agents, which work at once with their own tools, and get their results.",
  parameters: z.object({ tasks: z.array(Part).min(1).max(MAX_TEAM_SIZE) }),
  effect: "write",
  // Each helper's calls are judged in its own turn.
  visible: () => true,
  repeatable: true,
  shared: true,
  unrestricted: true,
  async run(context, { tasks }) {
    const helpers = tasks.map((part) => helperFor(context, part));
    const results = await runHelpers(context, helpers);
    const reports = results.map(({ status, text }, n) => `${tasks[n]?.agent} (${status}):\n${text}`);
    const asks = results.filter(({ status }) => status === "waiting").map(({ text }) => text);
    const held = pendingApprovals(context.actor.db)
      .filter(({ run }) => run === getDelegator(context).run)
      .map(({ id, tool }) => `The call to ${tool} is waiting for the user's approval (${id}).`);
    return {
      text: [...reports, ...held].join("\n\n"),
      untrusted: results.some(({ untrusted }) => untrusted),
      notes: results.flatMap(({ notes }) => notes),
      ...(asks.length > 0 && { ask: asks.join("\n\n") }),
    };
  },
});

/** For a team, or an agent with `delegate_to`. A collaborating team's turn opens by asking every member. */
export function prepareDelegation(context: TurnContext): TurnExtras | undefined {
  const { actor, agent, conversation } = context;
  const names = getColleagues(context);
  if (names.length === 0 || isDeepest(conversation)) return undefined;
  if (!agent.agents && !matchesAny(conversation.setup?.tools, DELEGATE_TOOL)) return undefined;
  const list = names.map((name) => `- ${describeAgent(requireAgent(actor, name, context.run.config))}`);
  return {
    tools: [delegateTool],
    instructions: [BRIEFS[agent.mode ?? "agent"], ...list].join("\n"),
    ...(agent.mode === "collaborate" && {
      openingCall: { name: DELEGATE_TOOL, input: { tasks: names.map((name) => ({ agent: name })) } },
    }),
  };
}

function getColleagues({ agent }: TurnContext): string[] {
  return agent.agents ?? agent.delegate_to ?? [];
}

function helperFor(context: ToolContext, { agent: wanted, task }: z.infer<typeof Part>): Helper {
  const { actor, agent, conversation, run, view } = context;
  const approved = approvedCalls(context).filter(({ delegate }) => delegate === wanted);
  // It can be the delegate of a delegate.
  const names = approved.length > 0 ? [wanted] : getColleagues(context);
  const name = names.find((each) => each.toLowerCase() === wanted.replace(/^@/, "").toLowerCase());
  if (!name) throw new Error(`agent: must be one of ${names.join(", ")}.`);
  const asked = mergeQuestions(readQuestions(actor.db, run));
  // A team's members follow its conversation, up to the message or, if they are given a task instead, past it.
  const sees = agent.agents && { run: run.id, before: run.question + (task ? run.gathered : 0) };
  return {
    task: task || asked.text,
    attachments: asked.attachments ?? undefined,
    approved,
    prepare: () => ({
      agent: name,
      model: undefined,
      tools: conversation.setup?.tools,
      effects: conversation.setup?.effects,
      view: buildDelegateView(actor, name, view),
      asker: getDelegator(context),
      ...(sees && { sees }),
      // Nobody reads this scope, so recall finds only what the user was told in the end.
      scope: `agent:${shortId("sub")}`,
    }),
  };
}

/** Only for the call that a turn opens with when it goes on from its delegates' approvals. */
function approvedCalls(context: ToolContext): Approval[] {
  const { actor, run } = context;
  const opening = findCallApproval(context);
  const group = opening ? listRunApprovals(actor.db, opening.run) : [];
  return group.filter(({ state, resumedIn }) => state === "approved" && resumedIn === run.id);
}
