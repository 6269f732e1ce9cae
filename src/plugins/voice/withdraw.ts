import type { Actor } from "../../actor/interfaces/actor.ts";
import type { Job } from "../../platform/scheduler/agenda.ts";
import { Undeliverable } from "../../actor/interfaces/channel.ts";
import { readConversation } from "../../actor/conversations/conversations.ts";
import { takeBack } from "../../actor/outbox/deliver.ts";
import { sendLane } from "../../actor/outbox/outbox.ts";
import { findRun, type Run } from "../../actor/runs/runs.ts";
import { shownParts } from "../../actor/outbox/sent-parts.ts";
import { noteOf } from "../../actor/turn/voice-input.ts";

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
