import { readConversation } from "../conversations/conversations.ts";
import type { Delegator, InternalRun } from "../conversations/options.ts";
import type { ToolContext, TurnContext } from "../interfaces/tool.ts";
import type { LiveTurn } from "../runs/live-turn.ts";
import { requireRun, type StartedRun } from "../runs/runs.ts";

/** Where the user sees what comes of a turn: its own conversation, unless an agent started that. */
export function getReplyTarget({ conversation, run }: TurnContext): NonNullable<InternalRun["home"]> {
  return conversation.setup?.home ?? { conversation: conversation.key, scope: run.scope };
}

/** The turn whose conversation a turn is shown: its own, or for a team's member the team's. */
export function findVisibleTurn(context: TurnContext): Pick<TurnContext, "conversation" | "run"> {
  const { db } = context.actor;
  const sees = context.conversation.setup?.sees;
  if (!sees) return context;
  const run = requireRun(db, sees.run) as StartedRun;
  return { run, conversation: readConversation(db, run.conversation) };
}

/** The turn that a call is made for: its own, unless another agent delegated to it. */
export function getDelegator({ conversation, run, agent, job }: ToolContext): Delegator {
  const own = { run: run.id, agent: agent.name, conversation: conversation.key, question: run.question, job };
  return conversation.setup?.asker ?? own;
}

/** The id of the run that a turn is a helper of, at any depth, or else its own. */
export function findRootRun({ actor: { db }, conversation, run }: TurnContext): string {
  let [id, parent] = [run.id, conversation.setup?.parent];
  while (parent)
    [id, parent] = [parent, readConversation(db, requireRun(db, parent).conversation).setup?.parent];
  return id;
}

export function rootTurn(context: TurnContext): LiveTurn | undefined {
  return context.actor.turns.get(findRootRun(context));
}
