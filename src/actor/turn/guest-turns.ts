// What a guest's turn may cost the owner besides its model calls.
import { collectEntryTexts } from "../../agent/transcript.ts";
import { eraseMessage, findMessage } from "../../cortex/messages/messages.ts";
import { chargeGuestStorage } from "../billing/guest-storage.ts";
import { guestBudget, guestTokensLeft, tokensLeft } from "../billing/meter.ts";
import { type Conversation, retitleConversation, UNTITLED } from "../conversations/conversations.ts";
import type { Actor } from "../interfaces/actor.ts";
import { readQuestions } from "../runs/batching.ts";
import { findRun } from "../runs/runs.ts";
import { readSteps } from "../runs/steps.ts";

/** An estimate of what tools and memories add to a conversation's size. */
const PROMPT_TOKENS = 12_000;

/** Whether a turn over a conversation of this size is likely to be answered. If not, its question is not worth embedding. */
export function canGuestAfford(actor: Actor, guest: string, tokens: number): boolean {
  const left = Math.min(tokensLeft(actor), guestTokensLeft(actor), guestBudget(actor, guest)?.left() ?? 0);
  return left >= tokens + PROMPT_TOKENS;
}

/**
 * Counts what a guest's turn has stored. A question that was refused for lack of tokens is not kept, since it would
 * be embedded at the owner's cost.
 */
export function settleGuestTurn(
  actor: Actor,
  conversation: Conversation,
  id: string,
  isSpent: boolean,
): void {
  const { db } = actor;
  const run = findRun(db, id);
  const { guest, home } = { ...conversation.setup, ...run?.setup };
  if (guest === undefined || !run?.reply) return;
  const steps = readSteps(db, id);
  const texts = [findMessage(db, run.reply)?.text, ...steps.flatMap(collectEntryTexts)];
  db.transaction(() => {
    chargeGuestStorage(db, guest, home?.scope ?? run.scope, texts.join(""));
    if (!isSpent || steps.length > 0) return;
    for (const { seq, text } of readQuestions(db, run)) {
      retitleConversation(db, conversation.key, text, UNTITLED);
      eraseMessage(db, seq);
    }
  });
}
