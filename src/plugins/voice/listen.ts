import type { Actor } from "../../actor/interfaces/actor.ts";
import type { Job } from "../../platform/scheduler/agenda.ts";
import { readConversation } from "../../actor/conversations/conversations.ts";
import { checkLength } from "../../actor/inbox/inbox.ts";
import { findRun, updateRun } from "../../actor/runs/runs.ts";
import { isUnheard, setWords, type Unheard, untilHeard } from "../../actor/turn/voice-input.ts";
import { bytesOf } from "../../actor/workspace/store.ts";
import { unlessAborted } from "../../platform/deadline.ts";
import type { Database } from "../../platform/db/database.ts";
import { Refusal } from "../../platform/errors.ts";
import { dropRecording, keptRecording } from "./kept.ts";
import { checkLimits } from "./limits.ts";
import type { Audio } from "./providers/provider.ts";
import { deleteRecordingFile, failTranscription, findRecordingFile } from "./retry.ts";
import { MAX_AUDIO_BYTES } from "./settings.ts";
import { findChannel } from "../../actor/interfaces/channel.ts";

/** Later messages are waiting, so a provider or a channel that is down gets only a few seconds. */
const TRIES = 3;
/** A recording that itself brings the object down must not do so for ever. */
const MOST_STARTS = 5;

/** It has a lane beside its conversation's turns, so a transcript never waits for an earlier answer. */
export const listenJob: Job<Actor> = {
  name: "voice.listen",
  async run(actor, id, failures) {
    const { db } = actor;
    const found = findRun(db, id);
    const stop = new AbortController();
    const unheard = (): Unheard | undefined => [findRun(db, id)].find(isUnheard);
    try {
      if (isUnheard(found)) {
        void untilHeard(actor, id).then(() => stop.abort());
        const words = await unlessAborted(stop.signal, wordsOf(actor, found, stop.signal));
        const run = unheard();
        if (run)
          db.transaction(() => {
            setWords(actor, run, words);
            deleteRecordingFile(actor, run.waiting.recording);
          });
      }
    } catch (error) {
      if (unheard() && mayPass(error) && failures + 1 < TRIES) throw error;
      const audio = await readKept(db, id);
      const run = unheard();
      if (run) failTranscription(actor, run, error, audio);
    }
    dropRecording(db, id);
  },
};

/** The recording of a message that came over HTTP. Its format was read when it came, so that does not fail. */
async function readKept(db: Database, run: string): Promise<Audio | undefined> {
  const bytes = keptRecording(db, run);
  return bytes.length > 0 ? (await import("./audio.ts")).readAudio(bytes, "recording") : undefined;
}

export function mayPass(error: unknown): boolean {
  return !(error instanceof Refusal) || error.code === "unavailable";
}

async function wordsOf(actor: Actor, run: Unheard, signal: AbortSignal): Promise<string> {
  if (run.attempt >= MOST_STARTS)
    throw new Refusal("expired", "I was interrupted too often while listening to this.");
  checkLimits(actor.env, run.waiting.recording);
  updateRun(actor.db, run.id, { attempt: run.attempt + 1 });
  const [bytes, { transcribe }] = await Promise.all([fetchAudio(actor, run), import("./service.ts")]);
  signal.throwIfAborted();
  const words = await transcribe({ actor, guest: run.setup?.guest, signal }, bytes);
  checkLength(words);
  return words;
}

async function fetchAudio(actor: Actor, run: Unheard): Promise<Uint8Array> {
  const conversation = readConversation(actor.db, run.conversation);
  const download = findChannel(actor, conversation)?.download;
  if (!download) {
    if (run.waiting.recording.source === null) return keptRecording(actor.db, run.id);
    const file = findRecordingFile(actor.db, run.waiting.recording);
    if (!file) throw new Refusal("not_found", "That recording has been deleted.");
    return bytesOf(actor.db, file);
  }
  return download(actor, conversation, run.waiting.recording.source, MAX_AUDIO_BYTES).catch(
    (error: unknown) => {
      const known = error instanceof Refusal;
      const why = known ? error.message : "Its server did not hand it over.";
      throw new Refusal(known ? error.code : "unavailable", `I could not fetch that recording. ${why}`);
    },
  );
}
