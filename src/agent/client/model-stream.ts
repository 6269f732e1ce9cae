// Reading a provider's stream, and giving up on one.
import { createParser, type EventSourceMessage } from "eventsource-parser";
import { ModelError } from "../model.ts";
import type { CompletionChunk } from "./completion.ts";
import { ProviderError, REQUEST_MINUTES } from "./provider-error.ts";

/** In characters, for a line or an event. The longest answer fits several times, even as one event with every character escaped. */
export const MAX_EVENT_LENGTH = 4_000_000;

/** A server that does not stream gives one chunk, which is the whole answer. */
export async function* streamChunks(response: Response): AsyncGenerator<CompletionChunk> {
  if (response.headers.get("content-type")?.startsWith("application/json"))
    return yield JSON.parse(await readWhole(response));
  const events: EventSourceMessage[] = [];
  const parser = createParser({
    maxBufferSize: MAX_EVENT_LENGTH,
    onEvent: (event) => events.push(event),
    onError({ type }) {
      if (type === "max-buffer-size-exceeded") throw tooLong();
    },
  });
  const decoder = new TextDecoder();
  for await (const bytes of response.body ?? []) {
    parser.feed(decoder.decode(bytes, { stream: true }));
    for (const event of events.splice(0)) yield* parseChunk(event);
  }
  // Some servers end without the empty line after their last event.
  parser.feed("\n\n");
  yield* events.flatMap(parseChunk);
}

async function readWhole({ body }: Response): Promise<string> {
  let text = "";
  for await (const piece of body?.pipeThrough(new TextDecoderStream()) ?? []) {
    text += piece;
    if (text.length > MAX_EVENT_LENGTH) throw tooLong();
  }
  return text;
}

function tooLong(): ModelError {
  return new ModelError(
    `The model's server sent more than ${MAX_EVENT_LENGTH.toLocaleString("en")} characters in one piece, so I stopped reading.`,
  );
}

function parseChunk({ event, data }: EventSourceMessage): CompletionChunk[] {
  if (data.startsWith("[DONE]") || data === "") return [];
  const chunk = JSON.parse(data) as CompletionChunk;
  return [event === "error" ? { error: chunk.error ?? chunk } : chunk];
}

interface Watch {
  /** Aborts with a ProviderError if the stream was silent or slow. */
  signal: AbortSignal;
  onChunk(): void;
  end(): void;
}

/** One timer serves the whole stream, since setting one costs more than reading a chunk. */
export function watchStream(stop: AbortSignal, silenceMs: number): Watch {
  const abort = new AbortController();
  const deadline = Date.now() + REQUEST_MINUTES * 60_000;
  let lastChunkAt = Date.now();
  const check = (): void => {
    const now = Date.now();
    if (now >= lastChunkAt + silenceMs) abort.abort(new ProviderError("silent"));
    else if (now >= deadline) abort.abort(new ProviderError("slow"));
    else timer = setTimeout(check, Math.min(lastChunkAt + silenceMs, deadline) - now);
  };
  let timer = setTimeout(check, silenceMs);
  return {
    signal: AbortSignal.any([stop, abort.signal]),
    onChunk() {
      lastChunkAt = Date.now();
    },
    end: () => clearTimeout(timer),
  };
}
