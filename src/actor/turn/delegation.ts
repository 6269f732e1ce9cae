// What a sub-agent or a task inherits from the turn that starts it.

import { findResumedApproval } from "../approvals/approvals.ts";
import { extractUrls } from "../approvals/user-urls.ts";
import { getReplyTarget } from "../audience/parent-turns.ts";
import type { InternalRun } from "../conversations/options.ts";
import type { ToolContext, TurnContext } from "../interfaces/tool.ts";
import { readQuestions } from "../runs/batching.ts";
import { findRun, type Run } from "../runs/runs.ts";

/**
 * The run whose message says what this turn is for. After an approval that is the run that asked. For a helper, or
 * for work that was handed on after reading outside text, it is the run that the user began.
 */
export function originRun(context: TurnContext): Run | undefined {
  const { db } = context.actor;
  const { setup } = context.conversation;
  const asker = (id: string): string | undefined => findResumedApproval(db, id)?.run;
  let { id } = context.run;
  for (let earlier = asker(id); earlier && earlier !== id; earlier = asker(id)) id = earlier;
  const run = findRun(db, id);
  const isHandedOn = setup?.parent || (run && readQuestions(db, run).some(({ untrusted }) => untrusted));
  return setup?.origin && isHandedOn ? findRun(db, setup.origin) : run;
}

/** The options that a sub-agent or a task inherits from the turn that starts it. */
export function inheritTurnOptions(context: ToolContext, brief: string): InternalRun {
  const { agent, conversation, isUserSuppliedUrl: isChosen } = context;
  return {
    agent: agent.name,
    model: conversation.setup?.model,
    guest: conversation.setup?.guest,
    home: getReplyTarget(context),
    origin: originRun(context)?.id,
    chosen: [...new Set(extractUrls(brief))].filter(isChosen),
  };
}
