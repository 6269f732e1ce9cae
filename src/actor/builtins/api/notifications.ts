// Tells open tabs what to read again. A notice names kinds of things, and holds nothing that anyone said.
import type { Actor } from "../../interfaces/actor.ts";
import type { Eraser } from "../../interfaces/eraser.ts";
import type { SocketRoute } from "../../interfaces/http.ts";

export const notificationSocket: SocketRoute = {
  path: "/api/news",
  summary:
    'A WebSocket that sends {"changed": [...]} when conversations, approvals, tasks, plans or schedules change',
  scope: "chat",
  closingMessage: "refused",
};

/** By the table that was written. */
const TOPICS = new Map([
  ["conversations", ["conversations"]],
  ["messages", ["messages"]],
  ["runs", ["messages", "tasks"]],
  ["approvals", ["approvals"]],
  ["tasks", ["tasks"]],
  ["schedules", ["schedules"]],
  ["plans", ["plans"]],
  ["plan_nodes", ["plans"]],
  ["profile", ["profile"]],
  ["job_runs", ["schedules"]],
]);

/** A turn writes several times, and its first token should not wait behind the reads that a notice sets off. */
const BATCH_MS = 100;

const pendingTopics = new WeakMap<Actor, Set<string>>();

export function onWrite(actor: Actor, table: string): void {
  const topics = TOPICS.get(table);
  if (topics) queueNotification(actor, topics);
}

/** Browsers hold copies of what was erased. */
export const copyEraser: Eraser = {
  stage: "last",
  find: (actor, _eraseSet, found) =>
    found.length > 0 ? [{ erase: () => queueNotification(actor, ["forgotten"]) }] : [],
};

function queueNotification(actor: Actor, topics: readonly string[]): void {
  if (!pendingTopics.has(actor)) {
    if (!actor.sockets.hasAny(notificationSocket.path)) return;
    setTimeout(() => send(actor), BATCH_MS);
  }
  for (const topic of topics) pendingTopics.getOrInsert(actor, new Set()).add(topic);
}

function send(actor: Actor): void {
  const notice = JSON.stringify({ changed: [...(pendingTopics.get(actor) ?? [])] });
  pendingTopics.delete(actor);
  for (const socket of actor.sockets.at(notificationSocket.path)) socket.send(notice);
}
