import { UserError } from "../../platform/errors.ts";
import { sizeOfRequest } from "../context/size.ts";
import { type Meter, type ModelAnswer, ModelError, type ModelRequest, type Reservation } from "../model.ts";
import { Completion } from "./completion.ts";
import { watchStream } from "./model-stream.ts";
import { ProviderError } from "./provider-error.ts";
import {
  type ProviderAddress,
  prepareForAnthropic,
  prepareForOpenAi,
  RequestBlocked,
  type RequestSender,
} from "./providers/clients.ts";
import { type Dialect, documentsToSend } from "./providers/dialect.ts";

export interface ModelConnection extends ProviderAddress {
  /** The longest wait for a stream's first chunk, and for each one after it. */
  timeoutSeconds: number;
  windowTokens: number;
  outputTokens: number;
}

/** The input is overestimated, so a window that seems full has at least this much left. */
const MIN_WINDOW_SHARE = 0.08;
/** A real token can be several times the size of an estimated one. Past this, the limit is surely being ignored. */
const OVERRUN = 5;

const SHORTENED = "Today's allowance of tokens is nearly used up, so the answer had less room.";

/**
 * One request to a provider, with tokens reserved before and settled after. Throws a ProviderError if it gave no
 * answer.
 */
export async function requestOnce(
  connection: ModelConnection,
  dialect: Dialect,
  meter: Meter,
  request: ModelRequest,
): Promise<ModelAnswer & { startedInThought: boolean }> {
  const { windowTokens, outputTokens } = dialect;
  const documents = documentsToSend(request, dialect);
  const input = documents.reduce((sum, { extraTokens }) => sum + extraTokens, sizeOfRequest(request));
  // Some servers refuse a limit that does not fit the window together with the input.
  const room = Math.ceil(Math.max(windowTokens - input, windowTokens * MIN_WINDOW_SHARE));
  const output = Math.min(outputTokens, room);
  const reservation = await meter(dialect.model, { input, output }, request.signal);
  const completion = new Completion(request, dialect, createOutputLimit(reservation));
  let served = true;
  try {
    const prepare = dialect.quirks.messages ? prepareForAnthropic : prepareForOpenAi;
    const send = await prepare(connection, dialect, request, reservation.output);
    await stream(connection, send, completion, request.signal);
    const { reply, cutOff } = completion.answer();
    if (reply.calls.length === 0) await request.onLastText?.();
    return {
      reply: cutOff && reservation.output < output ? { ...reply, notes: [SHORTENED] } : reply,
      cutOff,
      startedInThought: completion.startedInThought,
    };
  } catch (error) {
    served =
      error instanceof ProviderError
        ? !["refused", "unreachable"].includes(error.kind)
        : !(error instanceof RequestBlocked);
    throw error;
  } finally {
    reservation.settle(served ? completion.used(input) : { input: 0, output: 0, estimated: false });
  }
}

/** An answer that passes its limit continues only if more tokens can be reserved, so it cannot exceed the cap. */
function createOutputLimit({ output, extend }: Reservation): (tokens: number) => number {
  let reserved = output;
  return (tokens) => {
    if (tokens > reserved) reserved += extend(output * OVERRUN - reserved);
    return reserved;
  };
}

async function stream(
  connection: ModelConnection,
  send: RequestSender,
  completion: Completion,
  stop: AbortSignal,
): Promise<void> {
  const watch = watchStream(stop, connection.timeoutSeconds * 1000);
  try {
    for await (const chunk of await send(watch.signal)) {
      watch.onChunk();
      completion.add(chunk);
      if (completion.overran) return;
    }
  } catch (error) {
    stop.throwIfAborted();
    const failure = toProviderError(watch.signal.reason ?? error);
    const isReported = failure instanceof ProviderError && failure.kind === "reported";
    if (isReported || !completion.finished) throw failure;
  } finally {
    watch.end();
  }
}

function toProviderError(error: unknown): ProviderError | ModelError {
  if (error instanceof ProviderError || error instanceof ModelError) return error;
  return error instanceof UserError ? new ModelError(error.message) : new ProviderError("broken");
}
