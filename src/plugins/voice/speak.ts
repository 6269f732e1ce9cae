// A reply as a voice message, on a channel that sends its messages. It follows the text, and never holds any up.
import {
  type Actor,
  type Delivery,
  type DeliveryContent,
  deliverContent,
  findChannel,
  findRun,
  getConfig,
  listSentParts,
  post,
  type Run,
  readConversation,
  readQuestions,
  sendLane,
  Undeliverable,
} from "../../actor/index.ts";
import { findMessage } from "../../cortex/index.ts";
import { type Job, logError, RetryLater, UserError } from "../../platform/index.ts";
import { mayPass } from "./listen.ts";
import { isSet, voiceSection } from "./settings.ts";

const TRIES = 3;
/** Longer than a channel's rate limits last. */
const PATIENCE_MS = 120_000;
const LEAST_WAIT_MS = 250;

export function scheduleSpeech(actor: Actor, { setup, conversation, reply }: Run): void {
  if (!isSet(actor.env, "TTS_PROVIDER")) return;
  const { replies } = getConfig(actor, voiceSection);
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
    const delivery: Delivery = {
      actor,
      conversation: readConversation(db, conversation),
      scope,
      slot: `${run.id}-spoken-${seq}`,
      kind: "message",
      message: seq,
      question: readQuestions(db, run).at(-1)?.id ?? null,
      isWanted: () => findMessage(db, seq)?.text === text,
    };
    if (listSentParts(db, delivery.slot).length > 0) return;
    try {
      await speak(delivery, text, run.setup?.guest);
    } catch (error) {
      if (error instanceof Undeliverable) return;
      if (mayPass(error) && failures + 1 < TRIES) throw error;
      if (!(error instanceof UserError)) return logError("voice.unsent", error, { run: run.id });
      const notice = `I could not speak that reply. ${error.message}`;
      const id = `${delivery.slot}-not`;
      post(actor, { id, conversation, scope, role: "notice", run: null, text: notice });
    }
  },
};

async function speak(delivery: Delivery, text: string, guest: string | undefined): Promise<void> {
  const [{ toSpeechText }, { synthesise }] = await Promise.all([
    import("./sentences.ts"),
    import("./service.ts"),
  ]);
  const words = toSpeechText(text);
  if (words === "") return;
  const { seconds, ...audio } = await synthesise({ actor: delivery.actor, guest }, words, "opus");
  await showInTurn(delivery, { text: "", choices: [], files: [], audio: { ...audio, speech: { seconds } } });
}

/** The audio is stored nowhere, so a job that left the waiting to the agenda would pay for it again. */
async function showInTurn(delivery: Delivery, content: DeliveryContent): Promise<unknown> {
  for (const end = Date.now() + PATIENCE_MS; ; ) {
    try {
      return await deliverContent(delivery, content);
    } catch (error) {
      if (!(error instanceof RetryLater) || Date.now() + error.afterMs > end) throw error;
      await scheduler.wait(Math.max(error.afterMs, LEAST_WAIT_MS));
    }
  }
}
