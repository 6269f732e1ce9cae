import { buffer } from "node:stream/consumers";
import { z } from "zod";
import {
  AcceptedResponse,
  type Actor,
  API_CHANNEL,
  apiAddress,
  applySendOptions,
  checkCaller,
  checkSelection,
  computeRunId,
  endpoint,
  findRun,
  getConfig,
  isUntranscribed,
  KEEP_ALIVE_MS,
  limitUploadBody,
  nextProgress,
  RawResponse,
  readQuestions,
  readRunProgress,
  receive,
  requireRun,
  requireStorage,
  SendOptions,
  UNTRANSCRIBED,
  Upload,
  type UploadPolicy,
  waitForTranscript,
} from "../../actor/index.ts";
import { TimedOut, unlessAborted, withDeadline } from "../../platform/index.ts";
import type { Sentence } from "./sentences.ts";
import {
  isSet,
  listeningSettings,
  MAX_AUDIO_BYTES,
  REPLIES,
  requireListening,
  requireSpeaking,
  voiceSection,
} from "./settings.ts";
import { keepRecording } from "./stored-recordings.ts";

const AUDIO: UploadPolicy = {
  type: "application/octet-stream",
  schema: z.string().describe("Ogg, WebM, MP3, M4A, AAC, WAV or FLAC audio"),
  maxBytes: MAX_AUDIO_BYTES,
  costly: true,
  advice: "Send the recording in parts.",
};

const ByRun = z.object({ id: z.string() });

const status = endpoint({
  method: "get",
  path: "/api/voice",
  summary: "Say whether voice messages are taken and replies can be spoken",
  scope: "chat",
  response: z.object({
    maxSeconds: z.number().optional().describe("The longest recording. Absent if none is taken"),
    replies: z.enum(REPLIES).optional().describe("When the user wants them spoken. Absent if none can be"),
  }),
  run: (actor) => ({
    maxSeconds: listeningSettings(actor.env)?.STT_MAX_SECONDS,
    replies: isSet(actor.env, "TTS_PROVIDER") ? getConfig(actor, voiceSection).replies : undefined,
  }),
});

const message = endpoint({
  method: "post",
  path: "/api/voice/messages",
  summary: "Send a voice message, and get the run that answers it. It is transcribed after that",
  scope: "chat",
  query: SendOptions,
  body: Upload,
  upload: AUDIO,
  status: 202,
  response: AcceptedResponse,
  async run(actor, { query, body }) {
    const { db, env } = actor;
    const bytes = await buffer(limitUploadBody(body, AUDIO));
    requireListening(env);
    await (await import("./service.ts")).checkRecording(env, bytes);
    checkSelection(actor, query);
    requireStorage(actor, bytes.length);
    const { id = crypto.randomUUID() } = query;
    return db.transaction(() => {
      const said = { id, text: "", scope: "owner", recording: { source: null } } as const;
      const isNew = !findRun(db, computeRunId(actor, API_CHANNEL, id));
      const { run, conversation } = receive(actor, apiAddress(query.conversation), said);
      if (isNew) keepRecording(db, run, bytes);
      applySendOptions(actor, conversation.key, query);
      return { run, conversation: conversation.name };
    });
  },
});

const transcript = endpoint({
  method: "get",
  path: "/api/runs/{id}/transcript",
  summary: "Wait for a voice message's words, which can come long before its turn",
  scope: "chat",
  params: ByRun,
  response: z.object({
    text: z.string().optional().describe("Absent if it has none. The run's ending then says why"),
    pending: z.boolean().describe("It is still being transcribed, so ask again"),
  }),
  async run(actor, { params: { id }, credential }) {
    await forAWhile((signal) => unlessAborted(signal, waitForTranscript(actor, id)));
    checkCaller(actor.db, { credential, need: "nothing" });
    const run = requireRun(actor.db, id);
    const { text } = run.waiting ?? readQuestions(actor.db, run)[0] ?? {};
    return { text: text === UNTRANSCRIBED ? undefined : text || undefined, pending: isUntranscribed(run) };
  },
});

const speech = endpoint({
  method: "post",
  path: "/api/runs/{id}/speech",
  summary:
    "Get a reply's next sentence as MP3, as soon as it is written. Pass the X-Next header on as `from`, until there is none. 204 has no sentence",
  scope: "chat",
  params: ByRun,
  query: z.object({
    from: z
      .string()
      .regex(/^\d+-\d+$/, "is not an X-Next")
      .default("0-0"),
  }),
  response: RawResponse,
  async run(actor, { params: { id }, query: { from }, credential }) {
    requireRun(actor.db, id);
    requireSpeaking(actor.env);
    const next = await forAWhile((signal) => sentenceAfter(actor, id, from, signal));
    checkCaller(actor.db, { credential, need: "nothing" });
    if (next === "ended") return new Response(null, { status: 204 });
    if (!next) return new Response(null, { status: 204, headers: { "X-Next": from } });
    const { synthesise } = await import("./service.ts");
    const { bytes, type } = await synthesise({ actor }, next.words, "mp3");
    return new Response(bytes, {
      headers: { "Content-Type": type, "X-Next": `${next.attempt}-${next.end}` },
    });
  },
});

export const voiceEndpoints = [status, message, transcript, speech];

/** An answer that was begun again is spoken from its start. */
async function sentenceAfter(
  actor: Actor,
  run: string,
  from: string,
  signal: AbortSignal,
): Promise<(Sentence & { attempt: number }) | "ended"> {
  const { nextSentence } = await import("./sentences.ts");
  const [seen, offset = 0] = from.split("-").map(Number);
  for (;;) {
    const { attempt, text, done } = readRunProgress(actor, run);
    const sentence = nextSentence(done?.text ?? text, attempt === seen ? offset : 0, done !== undefined);
    if (sentence) return { ...sentence, attempt };
    if (done) return "ended";
    await unlessAborted(signal, nextProgress(actor, run));
  }
}

/** Proxies close a request that is silent for long. */
function forAWhile<Result>(wait: (signal: AbortSignal) => Promise<Result>): Promise<Result | undefined> {
  return withDeadline(KEEP_ALIVE_MS, wait).catch((error: unknown) => {
    if (error instanceof TimedOut) return undefined;
    throw error;
  });
}
