// A reply as a voice message, on a channel that sends its messages. It follows the text, and never holds any up.
import type { Actor } from "../../actor/interfaces/actor.ts";
import { type Job, RetryLater } from "../../platform/scheduler/agenda.ts";
import { Undeliverable, findChannel } from "../../actor/interfaces/channel.ts";
import { configOf } from "../../actor/config/config.ts";
import { readConversation } from "../../actor/conversations/conversations.ts";
import { type Content, type Display, show } from "../../actor/outbox/deliver.ts";
import { questionsOf } from "../../actor/runs/batching.ts";
import { logError } from "../../platform/log.ts";
import { post, sendLane } from "../../actor/outbox/outbox.ts";
import { findRun, type Run } from "../../actor/runs/runs.ts";
import { shownParts } from "../../actor/outbox/sent-parts.ts";
import { findMessage } from "../../cortex/messages/messages.ts";
import { Refusal } from "../../platform/errors.ts";
import { mayPass } from "./listen.ts";
import { isSet, voiceSection } from "./settings.ts";

const TRIES = 3;
/** Longer than a channel's rate limits last. */
const PATIENCE_MS = 120_000;
const LEAST_WAIT_MS = 250;

export function planSpeech(actor: Actor, { setup, conversation, reply }: Run): void {
  if (!isSet(actor.env, "TTS_PROVIDER")) return;
  const { replies } = configOf(actor, voiceSection);
  const wanted = setup?.spoken ? replies !== "never" : replies === "always" && setup?.guest === undefined;
  if (wanted && findChannel(actor, readConversation(actor.db, conversation))?.transport)
    actor.agenda.enqueue({ lane: sendLane(conversation), job: cueJob.name, ref: String(reply) });
}

/** It waits in the outbox's lane for the text to be out. */
export const cueJob: Job<Actor> = {
  name: "voice.cue",
  run({ db, agenda }, ref) {
    const reply = findMessage(db, Number(ref));
    if (reply) agenda.enqueue({ lane: `${speakJob.name}:${reply.conversation}`, job: speakJob.name, ref });
  },
};

export const speakJob: Job<Actor> = {
  name: "voice.speak",
  async run(actor, ref, failures) {
    const { db } = actor;
    const reply = findMessage(db, Number(ref));
    const run = reply?.run && findRun(db, reply.run);
    if (!reply?.text || !run) return;
    const { seq, text, scope, conversation } = reply;
    const display: Display = {
      actor,
      conversation: readConversation(db, conversation),
      scope,
      slot: `${run.id}-spoken-${seq}`,
      kind: "message",
      message: seq,
      question: questionsOf(db, run).at(-1)?.id ?? null,
      isWanted: () => findMessage(db, seq)?.text === text,
    };
    if (shownParts(db, display.slot).length > 0) return;
    try {
      await speak(display, text, run.setup?.guest);
    } catch (error) {
      if (error instanceof Undeliverable) return;
      if (mayPass(error) && failures + 1 < TRIES) throw error;
      if (!(error instanceof Refusal)) return logError("voice.unsent", error, { run: run.id });
      const notice = `I could not speak that reply. ${error.message}`;
      post(actor, {
        id: `${display.slot}-not`,
        conversation,
        scope,
        role: "notice",
        run: null,
        text: notice,
      });
    }
  },
};

async function speak(display: Display, text: string, guest: string | undefined): Promise<void> {
  const [{ speechOf }, { synthesise }] = await Promise.all([
    import("./sentences.ts"),
    import("./service.ts"),
  ]);
  const words = speechOf(text);
  if (words === "") return;
  const { seconds, ...audio } = await synthesise({ actor: display.actor, guest }, words, "opus");
  await showInTurn(display, { text: "", choices: [], files: [], audio: { ...audio, speech: { seconds } } });
}

/** The audio is stored nowhere, so a job that left the waiting to the agenda would pay for it again. */
async function showInTurn(display: Display, content: Content): Promise<unknown> {
  for (const end = Date.now() + PATIENCE_MS; ; ) {
    try {
      return await show(display, content);
    } catch (error) {
      if (!(error instanceof RetryLater) || Date.now() + error.afterMs > end) throw error;
      await scheduler.wait(Math.max(error.afterMs, LEAST_WAIT_MS));
    }
  }
}
