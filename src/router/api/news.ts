// Tells open tabs what to read again. A notice names kinds of things, and holds nothing that anyone said.
import type { Actor } from "../../actor/interfaces/actor.ts";
import type { Forgetter } from "../../actor/interfaces/eraser.ts";
import type { SocketRoute } from "../../actor/interfaces/http.ts";

export const news: SocketRoute = {
  path: "/api/news",
  summary:
    'A WebSocket that sends {"changed": [...]} when conversations, approvals, tasks, plans or schedules change',
scope: "chat",
  farewell: "refused",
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
const GATHER_MS = 100;

const gathering = new WeakMap<Actor, Set<string>>();

export function onWrite(actor: Actor, table: string): void {
  const topics = TOPICS.get(table);
  if (topics) tell(actor, topics);
}

/** Browsers hold copies of what was erased. */
export const copyForgetter: Forgetter = {
  stage: "last",
  find: (actor, _reach, found) => (found.length > 0 ? [{ erase: () => tell(actor, ["forgotten"]) }] : []),
};

function tell(actor: Actor, topics: readonly string[]): void {
  if (!gathering.has(actor)) {
    if (!actor.sockets.hasAny(news.path)) return;
    setTimeout(() => send(actor), GATHER_MS);
  }
  for (const topic of topics) gathering.getOrInsert(actor, new Set()).add(topic);
}

function send(actor: Actor): void {
  const notice = JSON.stringify({ changed: [...(gathering.get(actor) ?? [])] });
  gathering.delete(actor);
  for (const socket of actor.sockets.at(news.path)) socket.send(notice);
}
