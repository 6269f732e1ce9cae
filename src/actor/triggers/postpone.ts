// A run that finds the day's tokens used up has not failed. It keeps its steps, and goes on when there are more.
import { kv } from "../../platform/db/kv.ts";
import type { UserError } from "../../platform/errors.ts";
import { capLiftsAt, today } from "../billing/meter.ts";
import { type Conversation, updateTurnOptions } from "../conversations/conversations.ts";
import type { Actor } from "../interfaces/actor.ts";
import { getTrigger } from "../interfaces/trigger.ts";
import { post } from "../outbox/outbox.ts";
import { findJobRun, updateJobRun } from "./history.ts";
import { advanceQueue } from "./queue.ts";

/** The operator may raise the cap before midnight. */
const RECHECK_MS = 15 * 60_000;

const toldOn = kv<string>("postponement-told");

/** Returns how long the run waits, or undefined if it has to fail. The user is told once a day. */
export function postponeRun(
  actor: Actor,
  { key, setup }: Conversation,
  error: UserError,
): number | undefined {
  const { db } = actor;
  const { job, home, cause } = setup ?? {};
  const run = job && findJobRun(db, job, key);
  if (!run) return undefined;
  db.transaction(() => {
    if (run.postponed) return;
    updateJobRun(db, run.key, { postponed: true, late: true });
    advanceQueue(actor);
    if (!home || toldOn.read(db) === today()) return;
    toldOn.write(db, today());
    const text = formatNotice(getTrigger(actor, cause).title(job), error);
    post(actor, { ...home, id: `postponed-${key}-${today()}`, role: "notice", text, job, run: null });
  });
  return nextCheckMs();
}

/** The same for work that the user started, such as a task. `job` is its id, and they are told of each. */
export function postponeWork(
  actor: Actor,
  { key, setup }: Conversation,
  error: UserError,
  { job, title }: { job: string; title: string },
): number {
  const { db } = actor;
  const { home, postponedOn } = setup ?? {};
  if (home && postponedOn !== today()) {
    db.transaction(() => {
      updateTurnOptions(db, key, { postponedOn: today() });
      const text = formatNotice(title, error);
      post(actor, { ...home, id: `postponed-${key}-${today()}`, role: "notice", text, job, run: null });
    });
  }
  return nextCheckMs();
}

function formatNotice(title: string, { message }: UserError): string {
  return `${title} is waiting, and will run by itself when it can. ${message}`;
}

function nextCheckMs(): number {
  return Math.min(RECHECK_MS, capLiftsAt() - Date.now());
}
