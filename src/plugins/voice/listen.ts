import {
  type Actor,
  checkMessageLength,
  findChannel,
  findRun,
  isUntranscribed,
  listSentParts,
  type Run,
  readConversation,
  readFileBytes,
  retractParts,
  sendLane,
  setTranscript,
  toTranscriptNoteId,
  Undeliverable,
  type UntranscribedRun,
  updateRun,
  waitForTranscript,
} from "../../actor/index.ts";
import { type Database, type Job, UserError, unlessAborted } from "../../platform/index.ts";
import type { Audio } from "./providers/provider.ts";
import { deleteRecordingFile, failTranscription, findRecordingFile } from "./retry.ts";
import { checkLimits, MAX_AUDIO_BYTES } from "./settings.ts";
import { dropRecording, keptRecording } from "./stored-recordings.ts";

/** Later messages are waiting, so a provider or a channel that is down gets only a few seconds. */
const TRIES = 3;
/** Stops a recording that crashes the object on every attempt. */
const MAX_STARTS = 5;

/** It has a lane beside its conversation's turns, so a transcript never waits for an earlier answer. */
export const listenJob: Job<Actor> = {
  name: "voice.listen",
  async run(actor, id, failures) {
    const { db } = actor;
    const found = findRun(db, id);
    const stop = new AbortController();
    const findUntranscribed = (): UntranscribedRun | undefined => [findRun(db, id)].find(isUntranscribed);
    try {
      if (isUntranscribed(found)) {
        void waitForTranscript(actor, id).then(() => stop.abort());
        const words = await unlessAborted(stop.signal, transcribeRun(actor, found, stop.signal));
        const run = findUntranscribed();
        if (run)
          db.transaction(() => {
            setTranscript(actor, run, words);
            deleteRecordingFile(actor, run.waiting.recording);
          });
      }
    } catch (error) {
      if (findUntranscribed() && mayPass(error) && failures + 1 < TRIES) throw error;
      const audio = await readKept(db, id);
      const run = findUntranscribed();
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
  return !(error instanceof UserError) || error.code === "unavailable";
}

async function transcribeRun(actor: Actor, run: UntranscribedRun, signal: AbortSignal): Promise<string> {
  if (run.attempt >= MAX_STARTS)
    throw new UserError("expired", "I was interrupted too often while listening to this.");
  checkLimits(actor.env, run.waiting.recording);
  updateRun(actor.db, run.id, { attempt: run.attempt + 1 });
  const [bytes, { transcribe }] = await Promise.all([fetchAudio(actor, run), import("./service.ts")]);
  signal.throwIfAborted();
  const words = await transcribe({ actor, guest: run.setup?.guest, signal }, bytes);
  checkMessageLength(words);
  return words;
}

async function fetchAudio(actor: Actor, run: UntranscribedRun): Promise<Uint8Array> {
  const conversation = readConversation(actor.db, run.conversation);
  const download = findChannel(actor, conversation)?.download;
  if (!download) {
    if (run.waiting.recording.source === null) return keptRecording(actor.db, run.id);
    const file = findRecordingFile(actor.db, run.waiting.recording);
    if (!file) throw new UserError("not_found", "That recording has been deleted.");
    return readFileBytes(actor.db, file);
  }
  return download(actor, conversation, run.waiting.recording.source, MAX_AUDIO_BYTES).catch(
    (error: unknown) => {
      const known = error instanceof UserError;
      const why = known ? error.message : "Its server did not hand it over.";
      throw new UserError(known ? error.code : "unavailable", `I could not fetch that recording. ${why}`);
    },
  );
}

/** It waits in the outbox's lane, since the transcript's note may be on its way. */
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
      const parts = listSentParts(db, toTranscriptNoteId(id));
      await retractParts(actor, readConversation(db, run.conversation), parts);
    } catch (error) {
      if (!(error instanceof Undeliverable)) throw error;
    }
  },
};
