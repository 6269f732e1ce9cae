import {
  type Actor,
  findRun,
  listSentParts,
  type Run,
  readConversation,
  retractParts,
  sendLane,
  toTranscriptNoteId,
  Undeliverable,
} from "../../actor/index.ts";
import type { Job } from "../../platform/index.ts";

/** It waits in the outbox's lane, since the note may be on its way. */
export function scheduleWithdrawal({ agenda }: Actor, { id, conversation }: Run): void {
  agenda.enqueue({ lane: sendLane(conversation), job: withdrawJob.name, ref: id });
}

export const withdrawJob: Job<Actor> = {
  name: "voice.withdraw",
  async run(actor, id) {
    const { db } = actor;
    const run = findRun(db, id);
    if (!run) return;
    try {
      await retractParts(
        actor,
        readConversation(db, run.conversation),
        listSentParts(db, toTranscriptNoteId(id)),
      );
    } catch (error) {
      if (!(error instanceof Undeliverable)) throw error;
    }
  },
};
