import type { ToolDescription } from "./tool.ts";
import type { Reply, TranscriptEntry } from "./transcript.ts";

export interface ModelRequest {
  system: string;
  entries: readonly TranscriptEntry[];
  tools: readonly ToolDescription[];
  /** Constrains the answer to a JSON Schema, if the provider can. The caller must still check it. */
  format?: AnswerFormat;
  /** Has the model call one of the tools, if the provider can. The caller must still check that it did. */
  mustCall?: boolean;
  /** Left out for a call that nothing will follow, since some providers charge for writing to their cache. */
  cache?: CacheHint | undefined;
  signal: AbortSignal;
  onText(delta: string): void;
  /** The text streamed so far is void, because the call is being tried again. */
  onReset(): void;
  /** Awaited between the end of an answer and the first write after it. */
  onLastText?(): Promise<void>;
}

/** What a provider needs to know to serve the start of a request from its cache. */
export interface CacheHint {
  /** The same for all requests that start alike. It says nothing about the user. */
  key: string;
  /** How many entries come before the turn's question. The next turn's request will start with these too. */
  history: number;
}

export interface AnswerFormat {
  name: string;
  schema: object;
  /** Every object in it is closed and has no optional property, as OpenAI demands before it will constrain. */
  strict: boolean;
}

export interface ModelAnswer {
  reply: Reply;
  /** The provider's id of the model that was asked. */
  model?: string;
  /** The model ran out of room before it was done. */
  cutOff: boolean;
  /** Of the request that gave this answer, if it was metered. */
  usage?: TokenUsage | undefined;
}

export type Model = (request: ModelRequest) => Promise<ModelAnswer>;

export interface TokenCounts {
  input: number;
  output: number;
}

/** What one call turned out to cost. */
export interface TokenUsage extends TokenCounts {
  /** The part of `input` that was read from the provider's cache. */
  cached?: number;
  /** The part of `input` that was written to it, where the provider charges more for that. */
  cacheWritten?: number;
  /** The provider reported nothing. */
  estimated: boolean;
}

export interface Reservation {
  /** The most that the call may write. It can be less than was asked for. */
  output: number;
  /** Sets up to this many more aside, for an answer that is running over. Returns how many there were. */
  extend(tokens: number): number;
  /** Call it once, however the call ended. */
  settle(used: TokenUsage): void;
}

/** Sets tokens aside for one request to a provider, or throws a UserError that says when the cap lifts. */
export type Meter = (model: string, wanted: TokenCounts, signal?: AbortSignal) => Promise<Reservation>;

/** A model call that did not work, with a message fit to show the user. */
export class ModelError extends Error {}

/** The provider is up, and would not take this request. A smaller one might do. */
export class RequestRefused extends ModelError {}

/** The request did not fit the model's window. */
export class ContextOverflow extends RequestRefused {
  /** The window's real size, if the provider's error named it. */
  readonly windowTokens: number | undefined;

  constructor(message: string, windowTokens?: number) {
    super(message);
    this.windowTokens = windowTokens;
  }
}

/** In characters. A turn's reply, of at most twice this, must fit the 2 MB of one row. */
export const MAX_ANSWER_LENGTH = 250_000;

/** A model's whole answer to one text, with no tools and nobody following the stream. */
export async function askOnce(
  model: Model,
  { system, text, signal }: { system: string; text: string; signal: AbortSignal },
): Promise<string> {
  const entries = [{ role: "user", text }] as const;
  const { reply } = await model({ system, entries, tools: [], signal, onText() {}, onReset() {} });
  return reply.text;
}
