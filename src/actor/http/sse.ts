import { readMessage } from "../../cortex/messages/messages.ts";
import type { Credential } from "../account/credential.ts";
import type { Actor } from "../interfaces/actor.ts";
import { buildProgress, eventsAfter, type RunProgress } from "../runs/progress.ts";
import { requireRun } from "../runs/runs.ts";
import { readSteps } from "../runs/steps.ts";
import { createRevocationWatcher } from "./revocations.ts";

/** Proxies close a stream that is silent for long, and a slow model can be. */
export const KEEP_ALIVE_MS = 15_000;

interface Reader {
  credential: Credential | undefined;
  lastId?: string | undefined;
  /** Sent first, as an event of that name. */
  accepted?: object;
}

/** A run as server-sent events, from after `lastId` to its end, or until its reader is refused. */
export function followRun(
  actor: Actor,
  run: string,
  { credential, lastId, accepted }: Reader,
): ReadableStream<Uint8Array> {
  const first = readRunProgress(actor, run);
  const encoder = new TextEncoder();
  const listening = new AbortController();
  return new ReadableStream({
    start(stream) {
      const keepAlive = (): void => stream.enqueue(encoder.encode(":\n\n"));
      const timer = setInterval(keepAlive, KEEP_ALIVE_MS);
      listening.signal.addEventListener("abort", () => clearInterval(timer));
      const tell = (event: string, data: object): void =>
        stream.enqueue(encoder.encode(`event: ${event}\ndata: ${JSON.stringify(data)}\n\n`));
      const end = (): void => {
        listening.abort();
        stream.close();
      };
      const send = (progress: RunProgress): void => {
        const events = eventsAfter(lastId, progress);
        lastId = events.at(-1)?.id ?? lastId;
        const frames = events.map(
          ({ id, event, data }) => `id: ${id}\nevent: ${event}\ndata: ${JSON.stringify(data)}\n\n`,
        );
        if (frames.length > 0) stream.enqueue(encoder.encode(frames.join("")));
        if (progress.done) end();
      };
      const update = (): void => {
        if (!listening.signal.aborted) send(readRunProgress(actor, run));
      };
      // A turn can end inside a transaction that goes on to forget, and its readers must hear of that too.
      const onProgress = (): void => (actor.turns.has(run) ? update() : queueMicrotask(update));
      actor.progress.addEventListener(run, onProgress, { signal: listening.signal });
      createRevocationWatcher(actor, credential)(listening.signal, ({ code, message }) => {
        tell("refused", { code, message });
        end();
      });
      if (accepted) tell("accepted", accepted);
      send(first);
    },
    cancel: () => listening.abort(),
  });
}

export function readRunProgress({ db, turns }: Actor, id: string): RunProgress {
  const live = turns.get(id);
  if (live) return live.progress;
  const { attempt, ending, question, reply, streamed } = requireRun(db, id);
  const progress = buildProgress(attempt, readSteps(db, id));
  if (ending === null) return progress;
  if (reply === null) return { ...progress, done: { status: ending, text: "" } };
  const { text, choices } = readMessage(db, reply);
  const forgot = streamed === 0 && ending === "completed" && readMessage(db, question ?? 0).text === "";
  const done = { status: ending, text, ...(choices && { choices }), ...(forgot && { forgot }) };
  return { ...progress, text: text.slice(0, streamed), done };
}
