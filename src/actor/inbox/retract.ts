// A person deletes a message in their chat app.

import type { Message } from "../../cortex/messages/messages.ts";
import { retitleConversation, UNTITLED } from "../conversations/conversations.ts";
import { planErasure } from "../erasure/erase.ts";
import type { Actor } from "../interfaces/actor.ts";
import { updateRun } from "../runs/runs.ts";
import { interruptTurn } from "../turn/end-turn.ts";
import { dropTranscript } from "../turn/voice-input.ts";
import { findAskedTurn } from "./edits.ts";
import { computeRunId } from "./inbox.ts";

/** Erases messages, their replies and the memories drawn from them. One that was still waiting is never answered. */
export function retractQuestions(actor: Actor, channel: string, ids: readonly string[]): void {
  for (const id of ids) dropTranscript(actor, computeRunId(actor, channel, id));
  for (const { run, message } of ids.flatMap((id) => findAskedTurn(actor, channel, id) ?? [])) {
    if (message) retractMessage(actor, message);
    if (!run.waiting) continue;
    updateRun(actor.db, run.id, { waiting: null, ending: "stopped" });
    retitleConversation(actor.db, run.conversation, run.waiting.text, UNTITLED);
    interruptTurn(actor, run.id);
  }
}

export function retractMessage(actor: Actor, { seq, text }: Message): void {
  if (text !== "") planErasure(actor, [{ retracted: seq }]).erase();
}
