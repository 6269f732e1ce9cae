import type { OpenAI } from "openai";
import { Refusal } from "../cortex/refusal.ts";
import { type Dialect, toWireRequest } from "./chat-protocol.ts";
import { type Chunk, Completion } from "./completion.ts";
import { type Meter, type ModelAnswer, ModelError, type ModelRequest, type Reservation } from "./model.ts";
import { Fault, retryAfterOf } from "./model-fault.ts";
import { chunksOf, watchStream } from "./model-stream.ts";
import { CLIENT_OPTIONS } from "./providers/quirks.ts";
import { fromResponsesEvents, toResponsesRequest } from "./responses-protocol.ts";
import { sizeOfRequest } from "./size.ts";

export interface Connection {
  baseUrl: string;
  apiKey: string | undefined;
  fetch?: typeof fetch | undefined;
  /** The longest wait for a stream's first chunk, and for each one after it. */
  timeoutSeconds: number;
  windowTokens: number;
  outputTokens: number;
}

/** The input is overestimated, so a window that seems full has at least this much left. */
const LEAST_WINDOW_SHARE = 0.08;
/** A real token can be several times the size of an estimated one. Past this, the limit is surely being ignored. */
const OVERRUN = 5;

const SHORTENED = "Today's allowance of tokens is nearly used up, so the answer had less room.";

let library: typeof OpenAI | undefined;
const clients = new WeakMap<Connection, OpenAI>();

/** One request to a provider, reserved before and settled after. Throws a Fault if it gave no answer. */
export async function requestOnce(
  connection: Connection,
  dialect: Dialect,
  meter: Meter,
  request: ModelRequest,
): Promise<ModelAnswer> {
  const { windowTokens, outputTokens } = dialect;
  const input = sizeOfRequest(request);
  // Some servers refuse a limit that does not fit the window together with the input.
  const output = Math.min(
    outputTokens,
    Math.ceil(Math.max(windowTokens - input, windowTokens * LEAST_WINDOW_SHARE)),
  );
  const reservation = await meter(dialect.model, { input, output }, request.signal);
  const completion = new Completion(request.onText, roomIn(reservation));
  let served = true;
  try {
    await stream(connection, senderOf(request, dialect, reservation.output), completion, request.signal);
    const { reply, cutOff } = completion.answer(request, dialect);
    if (reply.calls.length === 0) await request.onLastText?.();
    return {
      reply: cutOff && reservation.output < output ? { ...reply, notes: [SHORTENED] } : reply,
      cutOff,
    };
  } catch (error) {
    served =
      error instanceof Fault ? !["refused", "unreachable"].includes(error.kind) : !(error instanceof Blocked);
    throw error;
  } finally {
    reservation.settle(served ? completion.used(input) : { input: 0, output: 0, estimated: false });
  }
}

/** The URL guard would not let the request out. */
class Blocked extends ModelError {}

/** An answer that seems longer than its limit goes on only with more tokens set aside, so it cannot pass the cap. */
function roomIn({ output, extend }: Reservation): (tokens: number) => number {
  let held = output;
  return (tokens) => {
    if (tokens > held) held += extend(output * OVERRUN - held);
    return held;
  };
}

type Sender = (client: OpenAI, signal: AbortSignal) => Promise<AsyncIterable<Chunk>>;

function senderOf(request: ModelRequest, dialect: Dialect, outputLimit: number): Sender {
  const body = toWireRequest(request, dialect, outputLimit);
  return async ({ chat, responses }, signal) => {
    if (!dialect.quirks.responses)
      return chunksOf(await chat.completions.create(body, { signal }).asResponse());
    const asked = responses.create(toResponsesRequest(body, outputLimit), { signal });
    return fromResponsesEvents(chunksOf(await asked.asResponse()));
  };
}

async function stream(
  connection: Connection,
  send: Sender,
  completion: Completion,
  stop: AbortSignal,
): Promise<void> {
  library ??= (await import("openai")).OpenAI;
  const watch = watchStream(stop, connection.timeoutSeconds * 1000);
  try {
    for await (const chunk of await send(clientOf(library, connection), watch.signal)) {
      watch.heard();
      completion.add(chunk);
      if (completion.overran) return;
    }
  } catch (error) {
    stop.throwIfAborted();
    const fault = faultOf(library, watch.signal.reason ?? error);
    const isReported = fault instanceof Fault && fault.kind === "reported";
    if (isReported || !completion.finished) throw fault;
  } finally {
    watch.end();
  }
}

function clientOf(Client: typeof OpenAI, connection: Connection): OpenAI {
  const { baseUrl: baseURL, apiKey = "none", fetch } = connection;
  return clients.getOrInsertComputed(
    connection,
    () => new Client({ baseURL, apiKey, fetch, ...CLIENT_OPTIONS }),
  );
}

function faultOf(sdk: typeof OpenAI, error: unknown): Fault | ModelError {
  if (error instanceof Fault) return error;

  if (error instanceof Refusal) return new ModelError(error.message);
  if (error instanceof sdk.APIConnectionError) {
    return error.cause instanceof Refusal
      ? new Blocked(`The model's address cannot be used. ${error.cause.message}`)
      : new Fault("unreachable");
  }
  if (!(error instanceof sdk.APIError)) return new Fault("broken");
  const { status, message: detail, error: body, headers } = error;
  return new Fault("refused", { status, detail, body, retryAfterMs: retryAfterOf(headers) });
}
