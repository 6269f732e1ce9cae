// Messages that have waited together are answered by one turn. Each keeps its own place in the transcript.

import { appendMessage, type Message, readMessage } from "../../cortex/messages/messages.ts";
import type { Scope } from "../../cortex/scope.ts";
import type { Database } from "../../platform/db/database.ts";
import { refsInLane } from "../../platform/scheduler/queue.ts";
import { findRun, type Run, type StartedRun, startRun, updateRun } from "./runs.ts";
import type { Question } from "./tables.ts";

/** In characters. */
const MAX_BATCH_LENGTH = 65_536;
export const MAX_ATTACHMENTS = 10;

type Waiting = Run & { waiting: Question };

export function turnLane(conversation: number): string {
  return `turn:${conversation}`;
}

/** Starts a run, together with those right behind it that the same person put to the same agent. */
export function startBatchedRun(db: Database, run: Run, scope: Scope): StartedRun {
  const followers = isWaiting(run) ? listFollowers(db, run) : [];
  if (followers.length === 0) return startRun(db, run, scope);
  return db.transaction(() => {
    const started = { ...startRun(db, run, scope), gathered: 1 + followers.length };
    for (const { id, conversation, waiting } of followers) {
      appendMessage(db, { ...waiting, conversation, scope, run: run.id });
      updateRun(db, id, { waiting: null, ending: "completed", joined: run.id });
    }
    updateRun(db, run.id, { gathered: started.gathered });
    return started;
  });
}

/** The messages that a run answers. There are none until it starts. */
export function readQuestions(db: Database, { question, gathered }: Run): Message[] {
  return question === null
    ? []
    : Array.from({ length: gathered }, (_, offset) => readMessage(db, question + offset));
}

/** Several messages as the one that a model is asked. */
export function mergeQuestions(questions: readonly Message[]): Message {
  const [first, second] = questions;
  if (!first) throw new Error("The run has not started.");
  if (!second) return first;
  const attachments = questions.flatMap((question) => question.attachments ?? []);
  return {
    ...first,
    text: questions.map(({ text }) => text).join("\n\n"),
    attachments: attachments.length > 0 ? attachments : null,
    untrusted: questions.some(({ untrusted }) => untrusted),
  };
}

function listFollowers(db: Database, leader: Waiting): Waiting[] {
  const refs = refsInLane(db, turnLane(leader.conversation));
  const group = [leader];
  for (const id of refs[0] === leader.id ? refs.slice(1) : []) {
    const next = findRun(db, id);
    if (next?.ending) continue;
    if (!next || !isWaiting(next) || !isAlike(leader, next) || !fit([...group, next])) break;
    group.push(next);
  }
  return group.slice(1);
}

function isWaiting(run: Run): run is Waiting {
  return run.waiting?.role === "user" && !run.waiting.recording;
}

function isAlike(a: Waiting, b: Waiting): boolean {
  const [first, second] = [a, b].map(({ scope, setup, waiting }) =>
    JSON.stringify([scope, setup, waiting.speaker]),
  );
  return first === second;
}

function fit(group: readonly Waiting[]): boolean {
  const length = group.reduce((sum, { waiting }) => sum + waiting.text.length, 0);
  const attachments = group.flatMap(({ waiting }) => waiting.attachments ?? []);
  return length <= MAX_BATCH_LENGTH && attachments.length <= MAX_ATTACHMENTS;
}
