// A run that finds the day's tokens used up has not failed. It keeps its steps, and goes on when there are more.
import { mark } from "../../cortex/marks.ts";
import type { Refusal } from "../../cortex/refusal.ts";
import type { Actor } from "../actor.ts";
import type { Conversation } from "../conversations.ts";
import { capLiftsAt, today } from "../meter.ts";
import { post } from "../outbox.ts";
import { reviseRun, runIn } from "./history.ts";
import { advanceQueue } from "./queue.ts";
import { triggerOf } from "./trigger.ts";

/** The operator may raise the cap before midnight. */
const RECHECK_MS = 15 * 60_000;
/** A run that does not fit in two fresh days' tokens never will. */
const MAX_WAIT_MS = 3 * 24 * 60 * 60_000;

const toldOn = mark<string>("postponement-told");

/** Returns how long the run waits, or undefined if it has to fail. The user is told once a day. */
export function postponeRun(
  actor: Actor,
  { key, setup }: Conversation,
  refusal: Refusal,
): number | undefined {
  const { db } = actor;
  const { job, home, cause } = setup ?? {};
  const run = job && runIn(db, job, key);
  const now = Date.now();
  if (!run || now - run.at > MAX_WAIT_MS) return undefined;
  db.transaction(() => {
    if (run.postponed) return;
    reviseRun(db, run.key, { postponed: true, late: true });
    advanceQueue(actor);
    if (!home || toldOn.read(db) === today()) return;
    toldOn.write(db, today());
    const text = `${triggerOf(actor, cause).title(job)} is waiting, and will run by itself when it can. ${refusal.message}`;
    post(actor, { ...home, id: `postponed-${key}-${today()}`, role: "notice", text, job, run: null });
  });
  return Math.min(RECHECK_MS, capLiftsAt() - now);
}
