// A recording that could not be transcribed is kept, so that nobody has to say it again. A chat app still has it, and
// one that came over HTTP becomes a file of the workspace.
import { Buffer } from "node:buffer";
import {
  type Actor,
  type Command,
  commandUsageError,
  deleteFile,
  type Eraser,
  endTurn,
  findFile,
  findRun,
  insertFile,
  type Recording,
  readConversation,
  type StoredFile,
  toFailedOutcome,
  transcribeAgain,
  type UntranscribedRun,
  updateRun,
} from "../../actor/index.ts";
import { type Database, inlineCode, joinParagraphs, UserError } from "../../platform/index.ts";
import type { Audio } from "./providers/provider.ts";

/** Trying again cannot help with these. */
const FINAL = ["too_large", "unsupported_media_type"];

/** Ends a voice message's run. `audio` is given if nothing else holds it. */
export function failTranscription(actor: Actor, run: UntranscribedRun, error: unknown, audio?: Audio): void {
  const { db } = actor;
  const outcome = toFailedOutcome(run.id, error);
  db.transaction(() => {
    const path = audio && saveRecording(actor, run.id, audio);
    const recording = { ...run.waiting.recording, ...(path && { source: { path } }) };
    const setup = { ...run.setup, untranscribed: recording };
    updateRun(db, run.id, { setup });
    const file = findRecordingFile(db, recording);
    const isFinal = error instanceof UserError && FINAL.includes(error.code);
    const isOffered = !isFinal && run.setup?.guest === undefined;
    const kept = file ? `I have kept the recording as ${inlineCode(file.path)}.` : "";
    const reason = joinParagraphs(outcome.reason ?? "", kept);
    const choices = isOffered ? [{ label: "Transcribe again", command: `/transcribe ${run.id}` }] : [];
    endTurn(actor, { ...run, setup }, { ...outcome, reason, choices });
  });
}

export function findRecordingFile(db: Database, recording: Recording | undefined): StoredFile | undefined {
  const { path } = Object(recording?.source) as { path?: unknown };
  return typeof path === "string" ? findFile(db, path) : undefined;
}

export function deleteRecordingFile(actor: Actor, recording: Recording | undefined): void {
  const file = findRecordingFile(actor.db, recording);
  if (file) deleteFile(actor, file);
}

/** It is in storage already, so no quota refuses it. */
function saveRecording(actor: Actor, run: string, { name, type, bytes }: Audio): string {
  const content = {
    type,
    bytes: Buffer.from(bytes),
    fault: "It is a voice message that was not transcribed.",
  };
  const { path } = insertFile(actor.db, `uploads/${run.slice(0, 12)}/${name}`, content, {
    uploaded: true,
    untrusted: true,
  });
  actor.emit("filesChanged");
  return path;
}

export const transcribeCommand: Command = {
  name: "transcribe",
  usage: "<run>",
  summary: "Try again with a voice message that could not be transcribed",
  access: "owner",
  run({ actor, conversation }, id) {
    const { db } = actor;
    if (!id) throw commandUsageError(transcribeCommand);
    const run = findRun(db, id);
    const isHere = run && readConversation(db, run.conversation).room === conversation.room;
    if (!isHere || !transcribeAgain(actor, id))
      throw new UserError("not_found", "No such voice message of yours is waiting here to be transcribed.");
    return "Listening to it again.";
  },
};

/** A recording goes with its message. */
export const recordingEraser: Eraser = {
  find: (actor, _eraseSet, found) =>
    [...new Set(found.flatMap(({ run }) => run ?? []))].flatMap((id) => {
      const { untranscribed, ...setup } = findRun(actor.db, id)?.setup ?? {};
      if (!untranscribed) return [];
      const file = findRecordingFile(actor.db, untranscribed);
      return {
        ...(file && { item: { kind: "file", id: file.path, text: file.path } }),
        erase() {
          deleteRecordingFile(actor, untranscribed);
          updateRun(actor.db, id, { setup });
        },
      };
    }),
};
