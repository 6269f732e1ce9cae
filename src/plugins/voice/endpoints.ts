import { buffer } from "node:stream/consumers";
import { z } from "zod";
import type { Actor } from "../../actor/interfaces/actor.ts";
import { checkChoice } from "../../actor/inbox/selection.ts";
import { configOf } from "../../actor/config/config.ts";
import { API_CHANNEL, apiAddress } from "../../actor/conversations/conversations.ts";
import { checkCaller } from "../../actor/account/check-caller.ts";
import { endpoint, Raw, Upload } from "../../actor/http/endpoint.ts";
import { currentProgress, KEEP_ALIVE_MS } from "../../actor/http/sse.ts";
import { questionsOf } from "../../actor/runs/batching.ts";
import { runIdOf } from "../../actor/inbox/inbox.ts";
import { nextProgress } from "../../actor/runs/live-turn.ts";
import { requireStorage } from "../../actor/billing/storage.ts";
import { receive } from "../../actor/inbox/receive.ts";
import { findRun, requireRun } from "../../actor/runs/runs.ts";
import { Accepted, adopt, Sending } from "../../actor/inbox/send-schema.ts";
import { isUnheard, UNHEARD, untilHeard } from "../../actor/turn/voice-input.ts";
import type { UploadTerms } from "../../actor/interfaces/http.ts";
import { uploaded } from "../../actor/http/upload.ts";
import { TimedOut, unlessAborted, withDeadline } from "../../platform/deadline.ts";
import { keepRecording } from "./kept.ts";
import type { Sentence } from "./sentences.ts";
import { isSet, listeningSettings, MAX_AUDIO_BYTES, REPLIES, requireListening, requireSpeaking, voiceSection } from "./settings.ts";

const AUDIO: UploadTerms = {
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
    replies: isSet(actor.env, "TTS_PROVIDER") ? configOf(actor, voiceSection).replies : undefined,
  }),
});

const message = endpoint({
  method: "post",
  path: "/api/voice/messages",
  summary: "Send a voice message, and get the run that answers it. It is transcribed after that",
scope: "chat",
  query: Sending,
  body: Upload,
  upload: AUDIO,
  status: 202,
  response: Accepted,
  async run(actor, { query, body }) {
    const { db, env } = actor;
    const bytes = await buffer(uploaded(body, AUDIO));
    requireListening(env);
    await (await import("./service.ts")).checkRecording(env, bytes);
    checkChoice(actor, query);
    requireStorage(actor, bytes.length);
    const { id = crypto.randomUUID() } = query;
    return db.transaction(() => {
      const said = { id, text: "", scope: "owner", recording: { source: null } } as const;
      const isNew = !findRun(db, runIdOf(actor, API_CHANNEL, id));
      const { run, conversation } = receive(actor, apiAddress(query.conversation), said);
      if (isNew) keepRecording(db, run, bytes);
      adopt(actor, conversation.key, query);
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
    await forAWhile((signal) => unlessAborted(signal, untilHeard(actor, id)));
    checkCaller(actor.db, { credential, need: "nothing" });
    const run = requireRun(actor.db, id);
    const { text } = run.waiting ?? questionsOf(actor.db, run)[0] ?? {};
    return { text: text === UNHEARD ? undefined : text || undefined, pending: isUnheard(run) };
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
  response: Raw,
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

export const endpoints = [status, message, transcript, speech];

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
    const { attempt, text, done } = currentProgress(actor, run);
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
