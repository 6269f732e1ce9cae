import type { Database } from "../db/database.ts";
import { logError } from "../log.ts";
import {
  type AgendaEntry,
  type AgendaWork,
  addToLane,
  clearAllLanes,
  clearLane,
  completeEntry,
  dueEntries,
  isLaneEmpty,
  nextDue,
  postponeEntry,
  replaceLane,
} from "./queue.ts";

/** Work that the agenda runs until it returns. A crash can run it again, so that must do no harm. */
export interface Job<Host> {
  name: string;
  run(host: Host, ref: string, failures: number): void | Promise<void>;
}

type JobRunner = (entry: AgendaEntry) => void | Promise<void>;

/** Thrown by a job that was told how long to wait. Any other error backs off by doubling. */
export class RetryLater extends Error {
  readonly afterMs: number;

  constructor(afterMs: number) {
    super(`Asked to wait ${afterMs} ms.`);
    this.afterMs = afterMs;
  }
}

/** How far ahead the alarm is set while work runs. It is the longest that work waits to resume after a crash. */
const WATCHDOG_MS = 5_000;
/** An alarm handler passes running work on to a fresh one after this long, well before its 15 minutes end. */
const MAX_ALARM_RUN_MS = 60_000;

/** Everything that an object has to do, now or later, behind its one alarm. */
export class Agenda {
  readonly #db: Database;
  readonly #perform: JobRunner;
  readonly #busyLanes = new Set<string>();
  /** Undefined until this instance has set it. */
  #alarm: number | null | undefined;
  #advanceQueued = false;
  #wakeHandler: (() => void) | undefined;

  constructor(db: Database, perform: JobRunner) {
    this.#db = db;
    this.#perform = perform;
  }

  /** Runs work as soon as all that is before it in its lane is done. */
  enqueue(work: AgendaWork): void {
    addToLane(this.#db, work);
    this.#advanceSoon();
  }

  /** Runs work at a given time, replacing any entries in its lane. */
  schedule(work: AgendaWork, at: number): void {
    replaceLane(this.#db, work, at);
    this.#advanceSoon();
  }

  /** Runs work at a given time, unless its lane has an entry already. So each run must do all the pending work. */
  ensure(work: AgendaWork, at: number): void {
    if (isLaneEmpty(this.#db, work.lane)) this.schedule(work, at);
  }

  /** Runs work now, replacing its lane's later entries. Does nothing if the lane is running. */
  runNow(work: AgendaWork): void {
    if (!this.#busyLanes.has(work.lane)) this.schedule(work, Date.now());
  }

  cancel(lane: string): void {
    clearLane(this.#db, lane);
    this.#advanceSoon();
  }

  cancelAll(): void {
    clearAllLanes(this.#db);
    this.#advanceSoon();
  }

  /** Whether nothing is running, and nothing falls due within some time. */
  isIdleFor(ms: number): boolean {
    return this.#busyLanes.size === 0 && (nextDue(this.#db, 0) ?? Infinity) > Date.now() + ms;
  }

  /** The alarm handler. The runtime drops work that no handler is waiting for, so it stays open while any runs. */
  async onAlarm(): Promise<void> {
    const handlerDeadline = Date.now() + MAX_ALARM_RUN_MS;
    this.#alarm = null;
    let next = this.#advance();
    while (this.#busyLanes.size > 0 && Date.now() < handlerDeadline) {
      const { promise, resolve } = Promise.withResolvers<void>();
      const timer = setTimeout(resolve, Math.min(next ?? handlerDeadline, handlerDeadline) - Date.now());
      this.#wakeHandler = resolve;
      await promise;
      this.#wakeHandler = undefined;
      clearTimeout(timer);
      next = this.#advance();
    }
  }

  /** Runs after the caller's transaction but before the runtime commits, so work and alarm are stored together. */
  #advanceSoon(): void {
    if (this.#advanceQueued) return;
    this.#advanceQueued = true;
    queueMicrotask(() => {
      this.#advanceQueued = false;
      if (this.#wakeHandler) this.#wakeHandler();
      else this.#advance();
    });
  }

  /** Starts the entries that are due, and returns when the next one is. */
  #advance(): number | null {
    const now = Date.now();
    let next: number | null = now + WATCHDOG_MS;
    try {
      for (const entry of dueEntries(this.#db, now)) {
        if (!this.#busyLanes.has(entry.lane)) void this.#run(entry);
      }
      next = nextDue(this.#db, now);
    } catch (error) {
      logError("agenda.unreadable", error);
    }
    this.#setAlarm(now, next);
    return next;
  }

  /**
   * The only place that sets the alarm. One that is near is never moved later or deleted: while work runs that
   * would delay resuming it after a crash, and afterwards letting the alarm fire costs less than the write.
   */
  #setAlarm(now: number, next: number | null): void {
    const near = now + WATCHDOG_MS;
    const at = this.#busyLanes.size > 0 ? Math.min(near, next ?? near) : next;
    if (at === this.#alarm || (this.#alarm ?? Infinity) <= Math.min(near, at ?? near)) return;
    this.#alarm = at;
    void (at === null ? this.#db.$client.deleteAlarm() : this.#db.$client.setAlarm(at));
  }

  async #run(entry: AgendaEntry): Promise<void> {
    this.#busyLanes.add(entry.lane);
    try {
      await Promise.try(this.#perform, entry);
      completeEntry(this.#db, entry);
    } catch (error) {
      const hasOwnDelay = error instanceof RetryLater;
      if (!hasOwnDelay)
        logError("job.failed", error, { job: entry.job, ref: entry.ref, failures: entry.failures + 1 });
      const wait = hasOwnDelay ? Math.max(error.afterMs, backoff(0)) : backoff(entry.failures);
      // If even this cannot be stored, the lane stays busy and the alarm stays set until the object restarts.
      postponeEntry(this.#db, entry, Date.now() + wait);
    }
    this.#busyLanes.delete(entry.lane);
    this.#advanceSoon();
  }
}

/** Doubles up to five minutes. After some hours of that it slows to hourly, then daily, but no work is dropped. */
function backoff(failures: number): number {
  const minutes = failures < 50 ? 5 : failures < 100 ? 60 : 24 * 60;
  return Math.min(1000 * 2 ** failures, minutes * 60_000);
}

/** Finds and runs jobs by name, for `new Agenda`. */
export function createJobRunner<Host>(jobs: readonly Job<Host>[], host: () => Host): JobRunner {
  return ({ job: name, ref, failures }) => {
    const job = jobs.find((candidate) => candidate.name === name);
    if (!job) throw new Error(`No job is named "${name}".`);
    return job.run(host(), ref, failures);
  };
}
