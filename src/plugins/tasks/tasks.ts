import { and, desc, eq, inArray, isNotNull, isNull, or } from "drizzle-orm";
import {
  type Actor,
  acceptMessage,
  type Conversation,
  discardConversation,
  type Eraser,
  findRun,
  type IncomingMessage,
  type InternalRun,
  markDeleted,
  openRuns,
  planErasure,
  post,
  postponeWork,
  type RunKind,
  readConversation,
  readDisclosures,
  stopTurn,
  updateConversation,
  updateTurnOptions,
  withChanges,
  withdrawApprovals,
} from "../../actor/index.ts";
import { readMessage } from "../../cortex/index.ts";
import { joinParagraphs, shortId, sqlList, UserError } from "../../platform/index.ts";
import { tasks } from "./tables.ts";

export type Task = typeof tasks.$inferSelect;

type Brief = Pick<IncomingMessage, "text" | "attachments" | "model"> & { untrusted: boolean };
type Report = Omit<Parameters<typeof post>[1], "role" | "conversation" | "scope" | "run" | "job">;

const OPEN = ["running", "waiting"] as const;
const MAX_OPEN = 10;
const LISTED = 200;

const HEADINGS = {
  completed: "is done",
  incomplete: "did not finish",
  waiting: "needs you",
  failed: "failed",
  stopped: "was stopped",
};

/** A task talks only to its origin, whose own channel decides who may see the report. */
export const taskRuns: RunKind = {
  name: "task",
  approves: true,
  onDenied: () => true,
  private: true,
  postpone(actor, conversation, error) {
    const task = findTask(actor, conversation.name);
    return task && postponeWork(actor, conversation, error, { job: task.id, title: describeTask(task) });
  },
  onEnd(actor, { conversation, status, reply }) {
    const task = findTask(actor, conversation.name);
    if (!task || task.status === "stopped") return;
    setStatus(actor, task, status);
    const text = `${formatHeading(task, status)}\n\n${reply.text}`;
    const shown = withChanges(actor.db, reply.id, { text, choices: reply.choices ?? [] });
    report(actor, task, { id: `task-${reply.id}`, ...shown, untrusted: reply.untrusted });
  },
};

export function startTask(
  actor: Actor,
  origin: Conversation,
  brief: Brief,
  inherited: InternalRun = {},
  name?: string,
): Task {
  const { db } = actor;
  requireCapacity(actor);
  const id = shortId("t");
  return db.transaction(() => {
    const { conversation } = acceptMessage(
      actor,
      { channel: taskRuns.name, name: id, room: id },
      { id, role: "trigger", scope: "owner", ...brief },
    );
    updateConversation(db, conversation.key, {
      setup: {
        ...origin.setup,
        home: { conversation: origin.key, scope: "owner" },
        ...inherited,
        cause: "task",
      },
    });
    return db
      .insert(tasks)
      .values({
        id,
        name,
        conversation: conversation.key,
        origin: origin.key,
        status: "running",
        at: Date.now(),
        untrusted: brief.untrusted,
      })
      .returning()
      .get();
  });
}

/** Answers a task's question, or gives it more to do. */
export function continueTask(actor: Actor, task: Task, words: Brief): void {
  if (!isTaskOpen(readTaskStatus(actor, task))) requireCapacity(actor);
  acceptMessage(actor, readConversation(actor.db, task.conversation), {
    id: crypto.randomUUID(),
    role: "trigger",
    scope: "owner",
    ...words,
  });
  setStatus(actor, task, "running");
}

/** Has it report to another conversation from now on. */
export function moveTask({ db }: Actor, task: Task, { key }: Conversation): void {
  if (key === task.origin) return;
  db.update(tasks).set({ origin: key }).where(eq(tasks.id, task.id)).run();
  updateTurnOptions(db, task.conversation, { home: { conversation: key, scope: "owner" } });
}

/** It makes no report, but the user is still shown what its web reader was told. */
export function cancelTask(actor: Actor, task: Task): void {
  const { db } = actor;
  const running = openRuns(db, task.conversation);
  db.transaction(() => {
    stopTask(actor, task);
    for (const { id } of running) {
      const reply = findRun(db, id)?.reply;
      const notes = reply && readDisclosures(actor, reply);
      if (!notes) continue;
      const text = joinParagraphs(formatHeading(task, "stopped"), ...notes);
      report(actor, task, { id: `task-${id}`, text, untrusted: readMessage(db, reply).untrusted });
    }
  });
}

function stopTask(actor: Actor, task: Task): void {
  withdrawApprovals(actor, ({ conversation }) => conversation === task.conversation);
  if (!isTaskOpen(readTaskStatus(actor, task))) return;
  setStatus(actor, task, "stopped");

  for (const run of openRuns(actor.db, task.conversation)) stopTurn(actor, run.id);
}

export function deleteTask(actor: Actor, task: Task): void {
  stopTask(actor, task);
  actor.db.delete(tasks).where(eq(tasks.id, task.id)).run();
  discardConversation(actor, task.conversation);
}

/** An approval starts a task's next turn without passing through here. */
export function readTaskStatus({ db }: Actor, task: Task): Task["status"] {
  return openRuns(db, task.conversation).length > 0 ? "running" : task.status;
}

export function listTasks({ db }: Actor): Task[] {
  return db.select().from(tasks).orderBy(desc(tasks.at)).limit(LISTED).all();
}

export function requireTask(actor: Actor, id: string): Task {
  const task = findTask(actor, id);
  if (!task) throw new UserError("not_found", `There is no task or session "${id}".`);
  return task;
}

/** By its id or its name. */
export function findTask({ db }: Actor, id: string): Task | undefined {
  return db
    .select()
    .from(tasks)
    .where(or(eq(tasks.id, id), eq(tasks.name, id.toLowerCase())))
    .get();
}

export function isTaskOpen(status: Task["status"]): boolean {
  return OPEN.some((open) => open === status);
}

/** A session whose name is forgotten goes on as a task. */
export const sessionEraser: Eraser = {
  find: ({ db }, { touches }) =>
    db
      .select()
      .from(tasks)
      .where(isNotNull(tasks.name))
      .all()
      .filter(({ name }) => touches(name ?? ""))
      .map(({ id }) => ({ erase: () => db.update(tasks).set({ name: null }).where(eq(tasks.id, id)).run() })),
};

/** A task retells the conversation that it reports to, and is deleted with it. A named session has a life of its own. */
export const originEraser: Eraser = {
  find: (actor, { conversations }) =>
    actor.db
      .select()
      .from(tasks)
      .where(and(inArray(tasks.origin, sqlList(conversations)), isNull(tasks.name)))
      .all()
      .map((task) => ({
        item: { kind: "task", id: task.id, text: readConversation(actor.db, task.conversation).title },
        erase() {
          deleteTask(actor, task);
          planErasure(actor, [{ conversation: task.conversation, keepMemories: true }]).erase();
          markDeleted(actor.db, task.conversation);
        },
      })),
};

function report(actor: Actor, { id, origin }: Task, message: Report): void {
  post(actor, { ...message, role: "assistant", conversation: origin, scope: "owner", run: null, job: id });
}

function formatHeading(task: Task, status: keyof typeof HEADINGS): string {
  return `${describeTask(task)} ${HEADINGS[status]}.`;
}

function describeTask({ id, name }: Task): string {
  return name ? `Session @${name}` : `Task ${id}`;
}

function requireCapacity({ db }: Actor): void {
  if (db.select().from(tasks).where(inArray(tasks.status, OPEN)).all().length >= MAX_OPEN)
    throw new UserError("rate_limited", `${MAX_OPEN} tasks are open already. Wait for one, or cancel it.`);
}

function setStatus({ db }: Actor, { id }: Task, status: Task["status"]): void {
  db.update(tasks).set({ status }).where(eq(tasks.id, id)).run();
}
