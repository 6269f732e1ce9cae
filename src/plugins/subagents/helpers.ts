// The turns that one turn starts and waits for, whether of its own sub-agents or of other agents.

import {
  type Actor,
  type Approval,
  acceptMessage,
  approvedStep,
  type Conversation,
  finalAnswer,
  findConversation,
  findRunKind,
  type InternalRun,
  inheritTurnOptions,
  listChildConversations,
  notePassedTo,
  type RunEnding,
  type RunKind,
  readConversation,
  readSteps,
  requireRun,
  saveStep,
  type ToolContext,
  type TurnPolicy,
  updateConversation,
} from "../../actor/index.ts";
import { readMessage, type Scope } from "../../cortex/index.ts";
import type { Database } from "../../platform/index.ts";

export const DELEGATE_TOOL = "delegate";
const MAX_DEPTH = 2;
const MAX_PER_TURN = 12;

/** Not private, so that a sub-agent's turn keeps the narrow scope that it was given. */
export const helperRuns: RunKind = {
  name: "subagent",
  delegation: {
    tool: DELEGATE_TOOL,
    resumeInput: (approved) => ({
      tasks: Array.from(
        Map.groupBy(approved, ({ agent }) => agent),
        ([agent, calls]) => ({
          agent,
          task: `The user approved your call to ${calls.map(({ tool }) => tool).join(", ")}. Report what came of it.`,
        }),
      ),
    }),
  },
  private: false,
  turnPolicy: inheritedTurnPolicy,
};

/** A helper spends from its parent's budget, if that has one. */
function inheritedTurnPolicy(actor: Actor, { setup }: Conversation): TurnPolicy | undefined {
  if (!setup?.parent) return undefined;
  const parent = readConversation(actor.db, requireRun(actor.db, setup.parent).conversation);
  const budget = findRunKind(actor, parent)?.turnPolicy?.(actor, parent)?.budget;
  return { budget };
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

interface Result {
  run: string;
  status: RunEnding;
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
  const earlier = listHelpers(actor.db, run.id).filter(({ name }) => !name.startsWith(call));
  if (earlier.length + helpers.length > MAX_PER_TURN)
    throw new Error(`a turn can start only ${MAX_PER_TURN} helpers.`);

  const runs = actor.db.transaction(() => helpers.map((helper, n) => start(context, helper, call + n)));
  return runs.map((id) => awaitResult(actor, id, signal));
}

export function listHelpers(db: Database, run: string): Conversation[] {
  return listChildConversations(db, helperRuns.name, run);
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
  // On a repeat the message is recognised by its id, so the scope given here is not used.
  if (findConversation(actor.db, address))
    return acceptMessage(actor, address, { ...question, scope: run.scope }).run;

  const { scope, ...own } = prepare();
  const accepted = acceptMessage(actor, address, { ...question, scope });
  const setup: InternalRun = {
    ...inheritTurnOptions(context, task),
    private: context.private,
    parent: run.id,
    depth: (conversation.setup?.depth ?? 0) + 1,
    cause: "subagent",
    ...own,
    ...(approved[0] && { approval: approved[0].id }),
  };
  if (approved.length > 0) saveStep(actor.db, accepted.run, 0, approvedStep(approved));
  for (const source of sources) if (source !== run.id) notePassedTo(actor.db, source, accepted.run);
  updateConversation(actor.db, accepted.conversation.key, { setup });
  return accepted.run;
}

function awaitResult({ db, progress, turns }: Actor, id: string, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve) => {
    const look = (): void => {
      const run = turns.has(id) ? undefined : requireRun(db, id);
      if (!run?.ending || !run.reply) return;
      progress.removeEventListener(id, look);
      const reply = readMessage(db, run.reply);
      const notes = readSteps(db, id).flatMap((step) => (step.role === "tool" && step.notes) || []);
      const text = finalAnswer(db, reply);
      resolve({ run: id, notes, text, untrusted: reply.untrusted, status: run.ending });
    };
    progress.addEventListener(id, look, { signal });
    look();
  });
}
