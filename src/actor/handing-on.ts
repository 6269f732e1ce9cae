import { eq } from "drizzle-orm";
import { addressesIn } from "./chosen.ts";
import { readConversation } from "./conversations.ts";
import { questionsOf } from "./gathering.ts";
import type { LiveTurn } from "./live-turn.ts";
import type { ToolContext, TurnContext } from "./plugin.ts";
import { findRun, type Run, requireRun, type StartedRun } from "./runs.ts";
import { type Asker, approvals, type Setup } from "./tables.ts";

/** Where the user sees what comes of a turn: its own conversation, unless an agent started that. */
export function homeOf({ conversation, run }: TurnContext): NonNullable<Setup["home"]> {
  return conversation.setup?.home ?? { conversation: conversation.key, scope: run.scope };
}

/** The turn whose conversation a turn is shown: its own, or for a team's member the team's. */
export function stageOf(context: TurnContext): Pick<TurnContext, "conversation" | "run"> {
  const { db } = context.actor;
  const sees = context.conversation.setup?.sees;
  if (!sees) return context;
  const run = requireRun(db, sees.run) as StartedRun;
  return { run, conversation: readConversation(db, run.conversation) };
}

/** The turn that a call is made for: its own, unless another agent delegated to it. */
export function askerOf({ conversation, run, agent, job }: ToolContext): Asker {
  const own = { run: run.id, agent: agent.name, conversation: conversation.key, question: run.question, job };
  return conversation.setup?.asker ?? own;
}

/** The running turn that this one is a helper of, at any depth, or else itself. */
export function rootTurn({ actor: { db, turns }, conversation, run }: TurnContext): LiveTurn | undefined {
  let [id, parent] = [run.id, conversation.setup?.parent];
  while (parent)
    [id, parent] = [parent, readConversation(db, requireRun(db, parent).conversation).setup?.parent];
  return turns.get(id);
}

/**
 * The run whose message says what this turn is for. After an approval that is the run that asked. For a helper, or
 * for work that was handed on after reading outside text, it is the run that the user began.
 */
export function originRun({
  actor: { db },
  conversation: { setup },
  run: own,
}: TurnContext): Run | undefined {
  const asker = (id: string): string | undefined =>
    db.select({ run: approvals.run }).from(approvals).where(eq(approvals.resumedIn, id)).get()?.run;
  let id = own.id;
  for (let earlier = asker(id); earlier && earlier !== id; earlier = asker(id)) id = earlier;
  const run = findRun(db, id);
  const isHandedOn = setup?.parent || (run && questionsOf(db, run).some(({ untrusted }) => untrusted));
  return setup?.origin && isHandedOn ? findRun(db, setup.origin) : run;
}

/** What work that a turn hands on, to a sub-agent or a task, keeps of that turn. */
export function inheritance(context: ToolContext, brief: string): Setup {
  const { agent, conversation, isChosen } = context;
  return {
    agent: agent.name,
    model: conversation.setup?.model,
    guest: conversation.setup?.guest,
    home: homeOf(context),
    origin: originRun(context)?.id,
    chosen: [...new Set(addressesIn(brief))].filter(isChosen),
  };
}
