// Groups the messages that one person sends in quick succession. Each sender has a lane in each thread.

import { z } from "zod";
import { type Actor, type ConfigSection, getConfig, orEmpty } from "../../../actor/index.ts";
import type { AgendaWork, Job } from "../../../platform/index.ts";
import { isOurUser } from "../../owner.ts";
import { findLineBySeq, type LogEntry, markPending, pendingLines } from "../threads/thread-log.ts";
import { dispatchBurst } from "./dispatch.ts";
import { commandIn } from "./situation.ts";

/** How long a file waits for its caption, or for the next file. */
const CAPTION_MS = 1000;
/** The most attachments that a turn takes. It also ensures that a sender who never pauses is answered. */
const MAX_BURST_MESSAGES = 10;

const Preferences = z.strictObject({
  quiet_ms: z
    .int()
    .min(0)
    .max(30_000)
    .default(0)
    .describe("How long a text waits for its sender's next, to be answered with it"),
});

export const matrixSection: ConfigSection<z.infer<typeof Preferences>> = {
  key: "matrix",
  schema: orEmpty(Preferences),
};

interface Pending {
  since: number;
  isFile: boolean;
  isCommand: boolean;
}

/** How many of a sender's pending messages go together, and when. A command goes alone and waits for nothing. */
export function firstBurst(pending: readonly Pending[], quietMs: number): { length: number; due: number } {
  let due = 0;
  for (const [position, { since, isFile, isCommand }] of pending.entries()) {
    if (isCommand) return { length: Math.max(1, position), due: 0 };
    const wait = isFile ? Math.max(CAPTION_MS, quietMs) : quietMs;
    if (wait === 0 || position + 1 === MAX_BURST_MESSAGES) return { length: position + 1, due: 0 };
    due = since + wait;
  }
  return { length: pending.length, due };
}

export function debounceLine(actor: Actor, line: LogEntry): void {
  // Answering another bot's notices is how loops start.
  if (line.msgtype === "m.notice" || line.body.trim() === "") return;
  if (isOurUser(actor, line.sender) && line.mentions.length === 0) return;
  markPending(actor.db, line);
  actor.agenda.schedule(workFor(line), Date.now());
}

export const burstJob: Job<Actor> = {
  name: "matrix.burst",
  async run(actor, ref, failures) {
    const { db } = actor;
    const latest = findLineBySeq(db, Number(ref));
    if (!latest) return;
    for (let lines = pendingLines(db, latest); lines.length > 0; lines = pendingLines(db, latest)) {
      const pending = lines.map((line) => ({
        since: line.pendingSince ?? 0,
        isFile: line.upload !== null && !line.upload.voice,
        isCommand: commandIn(actor, line) !== undefined,
      }));
      const { length, due } = firstBurst(pending, getConfig(actor, matrixSection).quiet_ms);
      if (due > Date.now()) return actor.agenda.schedule(workFor(latest), due);
      await dispatchBurst(actor, lines.slice(0, length), failures);
    }
  },
};

function workFor({ room, thread, sender, seq }: LogEntry): AgendaWork {
  return { lane: `${burstJob.name}:${room} ${thread} ${sender}`, job: burstJob.name, ref: String(seq) };
}
