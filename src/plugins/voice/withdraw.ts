import type { Actor } from "../../actor/actor.ts";
import type { Job } from "../../actor/agenda.ts";
import { Undeliverable } from "../../actor/channel.ts";
import { readConversation } from "../../actor/conversations.ts";
import { takeBack } from "../../actor/display.ts";
import { sendLane } from "../../actor/outbox.ts";
import { findRun, type Run } from "../../actor/runs.ts";
import { shownParts } from "../../actor/shown.ts";
import { noteOf } from "../../actor/speech.ts";

/** It waits in the outbox's lane, since the note may be on its way. */
export function planWithdrawal({ agenda }: Actor, { id, conversation }: Run): void {
  agenda.enqueue({ lane: sendLane(conversation), job: withdrawJob.name, ref: id });
}

export const withdrawJob: Job<Actor> = {
  name: "voice.withdraw",
  async run(actor, id) {
    const { db } = actor;
    const run = findRun(db, id);
    if (!run) return;
    try {
      await takeBack(actor, readConversation(db, run.conversation), shownParts(db, noteOf(id)));
    } catch (error) {
      if (!(error instanceof Undeliverable)) throw error;
    }
  },
};
