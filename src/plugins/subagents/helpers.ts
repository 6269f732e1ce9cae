// The turns that one turn starts and waits for, whether of its own sub-agents or of other agents.

import type { Actor } from "../../actor/interfaces/actor.ts";
import { type Approval, approvedStep } from "../../actor/approvals/approvals.ts";
import { type Terms, type RunKind, findRunKind } from "../../actor/interfaces/run-kind.ts";
import { type Conversation, conversationsUnder, findConversation, readConversation, reviseConversation } from "../../actor/conversations/conversations.ts";
import { inheritance } from "../../actor/turn/delegation.ts";
import { accept } from "../../actor/inbox/inbox.ts";
import type { ToolContext } from "../../actor/interfaces/tool.ts";
import { notePassedTo, requireRun } from "../../actor/runs/runs.ts";
import { finalAnswer, readSteps, saveStep } from "../../actor/runs/steps.ts";
import type { Ending } from "../../actor/runs/tables.ts";
import type { Database } from "../../platform/db/database.ts";
import { readMessage } from "../../cortex/messages/messages.ts";
import type { Scope } from "../../cortex/scope.ts";
import type { InternalRun } from "../../actor/conversations/options.ts";

const MAX_DEPTH = 2;
const MOST_IN_A_TURN = 12;

/** Not the owner's, so that a helper's turn keeps the narrow scope that it was given. */
export const helperRuns: RunKind = {
  name: "subagent",
  private: false,
  terms: inheritedTerms,
};

/** A helper spends from its parent's budget, if that has one. */
function inheritedTerms(actor: Actor, { setup }: Conversation): Terms | undefined {
  if (!setup?.parent) return undefined;
  const parent = readConversation(actor.db, requireRun(actor.db, setup.parent).conversation);
  const purse = findRunKind(actor, parent)?.terms?.(actor, parent)?.purse;
  return { purse };
}

export interface Helper {
  task: string;
  attachments?: string[] | undefined;
  /** Of the calls that it makes first. */
  approved?: Approval[];
  /** The runs whose messages or results its task quotes. It is erased with any of them. */
  sources?: string[];
  /** Called once, and not again after a crash. `scope` is that of the helper's own messages. */
  prepare(): InternalRun & { scope: Scope };
}

export interface Result {
  run: string;
  status: Ending;
  text: string;
  untrusted: boolean;
  /** What its tools have to tell the user. */
  notes: string[];
}

/** Each helper's run is named after this call's place in the turn, so after a crash this finds the same ones. */
export function runHelpers(context: ToolContext, helpers: readonly Helper[]): Promise<Result[]> {
  if (isDeepest(context.conversation)) throw new Error(`helpers can be nested only ${MAX_DEPTH} deep.`);
  return Promise.all(startAll(context, String(context.steps.length), helpers));
}

/** For a helper that starts none itself, and whose call runs beside others. `key` tells those calls apart. */
export function runHelper(context: ToolContext, key: string, helper: Helper): Promise<Result> {
  const reply = context.steps.findLastIndex(({ role }) => role === "assistant");
  return startAll(context, `${reply}-${key}`, [helper])[0] as Promise<Result>;
}

function startAll(context: ToolContext, place: string, helpers: readonly Helper[]): Promise<Result>[] {
  const { actor, run, signal } = context;
  const call = `${run.id}/${place}/`;
  const earlier = helpersOf(actor.db, run.id).filter(({ name }) => !name.startsWith(call));
  if (earlier.length + helpers.length > MOST_IN_A_TURN)
    throw new Error(`a turn can start only ${MOST_IN_A_TURN} helpers.`);

  const runs = actor.db.transaction(() => helpers.map((helper, n) => start(context, helper, call + n)));
  return runs.map((id) => resultOf(actor, id, signal));
}

export function helpersOf(db: Database, run: string): Conversation[] {
  return conversationsUnder(db, helperRuns.name, run);
}

export function isDeepest({ setup }: Conversation): boolean {
  return (setup?.depth ?? 0) >= MAX_DEPTH;
}

function start(
  context: ToolContext,
  { task, attachments, approved = [], sources = [], prepare }: Helper,
  name: string,
): string {
  const { actor, conversation, run } = context;
  const address = { channel: helperRuns.name, name, room: name };
  const question = {
    id: name,
    role: "trigger",
    text: task,
    attachments,
    untrusted: context.tainted(),
  } as const;
  // The message is known by its id, so the scope of a repeat goes unread.
  if (findConversation(actor.db, address))
    return accept(actor, address, { ...question, scope: run.scope }).run;

  const { scope, ...own } = prepare();
  const accepted = accept(actor, address, { ...question, scope });
  const setup: InternalRun = {
    ...inheritance(context, task),
    private: context.private,
    parent: run.id,
    depth: (conversation.setup?.depth ?? 0) + 1,
    cause: "subagent",
    ...own,
    ...(approved[0] && { approval: approved[0].id }),
  };
  if (approved.length > 0) saveStep(actor.db, accepted.run, 0, approvedStep(approved));
  for (const source of sources) if (source !== run.id) notePassedTo(actor.db, source, accepted.run);
  reviseConversation(actor.db, accepted.conversation.key, { setup });
  return accepted.run;
}

function resultOf({ db, progress, turns }: Actor, id: string, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve) => {
    const look = (): void => {
      const run = turns.has(id) ? undefined : requireRun(db, id);
      if (!run?.ending || !run.reply) return;
      progress.removeEventListener(id, look);
      const reply = readMessage(db, run.reply);
      const notes = readSteps(db, id).flatMap((step) => (step.role === "tool" && step.notes) || []);
      resolve({
        run: id,
        notes,
        text: finalAnswer(db, reply),
        untrusted: reply.untrusted,
        status: run.ending,
      });
    };
    progress.addEventListener(id, look, { signal });
    look();
  });
}
