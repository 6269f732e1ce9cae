import { Buffer } from "node:buffer";
import { z } from "zod";
import { BYTES_PER_TOKEN, clipToTokens } from "../../cortex/tokens.ts";
import { MAX_ANSWER_LENGTH, type ModelAnswer, type ModelRequest, type TokenUsage } from "../model.ts";
import { MAX_CALLS } from "../tool.ts";
import { type OpaqueData, parseArguments } from "../transcript.ts";
import type { ChatOpaqueData } from "./chat-protocol.ts";
import { MarkupFilter } from "./markup/filter.ts";
import { parseTextCalls, toolNameTest } from "./markup/text-calls.ts";
import { ProviderError } from "./provider-error.ts";
import type { Dialect } from "./providers/dialect.ts";
import type { OpaqueFields } from "./providers/quirks.ts";
import { readUsage } from "./providers/usage.ts";
import {
  addFragment,
  type CallFragment,
  finishCalls,
  getFragmentArguments,
  type StreamedCall,
} from "./streamed-calls.ts";

/** A block of OpenRouter's `reasoning_details`, or a piece of one. */
interface Detail {
  type?: string;
  index?: number;
  text?: string | null;
  summary?: string | null;
  signature?: string | null;
  data?: string;
}

export interface CompletionDelta {
  /** Workers AI sends a piece that is all digits as a number. */
  content?: string | number | { text?: string }[] | null;
  refusal?: string | null;
  tool_calls?: CallFragment[] | null;
  reasoning_content?: string | null;
  reasoning?: string | null;
  reasoning_details?: Detail[] | null;
  extra_content?: unknown;
  /** Anthropic's signed thinking, and the digest of the request that it is bound to. */
  bound?: Omit<OpaqueData, "provider">;
}

/** With `message` in place of `delta`, it is the whole answer of a server that does not stream. */
export interface CompletionChunk {
  choices?:
    | { delta?: CompletionDelta; message?: CompletionDelta; finish_reason?: string | null; error?: unknown }[]
    | null;
  usage?: unknown;
  /** llama.cpp's own figures. */
  timings?: unknown;
  error?: unknown;
  /** Workers AI's name for `error`. */
  errors?: unknown[] | null;
  x_groq?: { usage?: unknown; error?: unknown };
}

/** Calls with no arguments add nothing to an answer's length, so their number has to end a stream. */
const MAX_STREAMED_CALLS = 1000;

const CUT_OFF = /^(length|max_tokens|model_length|model_context_window_exceeded|pause_turn)$/i;
const OVERFLOWED = /^model_context_window_exceeded$/;
const FILTERED = /^(content_filter|safety|recitation|prohibited_content|refusal)/i;
const BROKEN = /error|abort|insufficient_system_resource|malformed/i;

/** An answer as it streams in. */
export class Completion {
  readonly #request: ModelRequest;
  readonly #dialect: Dialect;
  readonly #filter: MarkupFilter;
  readonly #room: (tokens: number) => number;
  readonly #calls: StreamedCall[] = [];
  readonly #details: Detail[] = [];
  readonly #fields: OpaqueFields = {};
  #bound: CompletionDelta["bound"];
  /** The length of the raw text, markup included. */
  #textLength = 0;
  #finish = "";
  #usage: unknown;
  #timings: unknown;
  /** The size of what the model wrote, which is what is paid for. */
  #bytes = 0;
  /** The length of everything that will be stored, signatures included. */
  #length = 0;
  #overran = false;

  /** `room` takes the number of tokens written so far, and returns the most that are allowed. */
  constructor(request: ModelRequest, dialect: Dialect, room: (tokens: number) => number) {
    this.#request = request;
    this.#dialect = dialect;
    this.#filter = new MarkupFilter({
      onText: request.onText,
      onReset: request.onReset,
      isTool: toolNameTest(request),
      mayStartInThought: dialect.quirks.startsInThought === true,
    });
    this.#room = room;
  }

  /** It has been cut off, and no more of it should be read. */
  get overran(): boolean {
    return this.#overran;
  }

  /** The provider has said how it ends, so only its usage can still be missing. */
  get finished(): boolean {
    return this.#finish !== "";
  }

  /** Its text began with reasoning that had only a closing tag. */
  get startedInThought(): boolean {
    return this.#filter.startedInThought;
  }

  add(chunk: CompletionChunk): void {
    const choice = chunk.choices?.[0];
    const error = chunk.error ?? chunk.errors?.[0] ?? choice?.error ?? chunk.x_groq?.error;
    if (error) throw new ProviderError("reported", { detail: getErrorMessage(error), body: error });
    this.#usage = chunk.usage ?? chunk.x_groq?.usage ?? this.#usage;
    this.#timings = chunk.timings ?? this.#timings;
    this.#finish = choice?.finish_reason || this.#finish;

    const delta = choice?.delta ?? choice?.message ?? {};
    const { content, refusal, reasoning, reasoning_content, reasoning_details, extra_content } = delta;
    const words = Array.isArray(content)
      ? content.map(({ text }) => text ?? "").join("")
      : String(content ?? "") || refusal || "";
    const fragments = delta.tool_calls ?? [];
    const details = reasoning_details ?? [];
    const thought = reasoning_content || reasoning || details.map(getDetailText).join("");
    const written = words + thought + fragments.map(getFragmentArguments).join("");
    const signatures = [
      extra_content,
      delta.bound,
      ...fragments.map((part) => part.extra_content),
      ...details.map(getDetailSignature),
    ];

    const before = this.#tokens;
    this.#bytes += Buffer.byteLength(written);
    this.#length += written.length + JSON.stringify(signatures.filter(Boolean)).length - "[]".length;
    const room = this.#room(this.#tokens);
    this.#overran = this.#tokens > room || this.#length > MAX_ANSWER_LENGTH;
    if (this.#overran) {
      this.#bytes = Math.min(this.#bytes, room * BYTES_PER_TOKEN);
      const fitting = room > before ? clipToTokens(words, room - before) : "";
      this.#addText(fitting.slice(0, MAX_ANSWER_LENGTH - this.#textLength));
      return;
    }

    if (thought) this.#filter.release();
    this.#addText(words);
    this.#bound = delta.bound ?? this.#bound;
    for (const fragment of fragments) {
      addFragment(this.#calls, fragment);
      this.#overran = this.#calls.length > MAX_STREAMED_CALLS;
      if (this.#overran) return;
    }
    for (const detail of details) addDetail(this.#details, detail);
    for (const name of ["reasoning_content", "reasoning"] as const) {
      if (typeof delta[name] === "string") this.#fields[name] = `${this.#fields[name] ?? ""}${delta[name]}`;
    }
    if (extra_content) this.#fields.extra_content = extra_content;
  }

  /**
   * Tool calls count whatever the finish reason is. With no finish reason, only complete calls show that the answer
   * ended.
   */
  answer(): ModelAnswer {
    if (this.#overran)
      return { reply: { role: "assistant", text: this.#endText(), calls: [] }, cutOff: true };
    const whole = this.#calls.length > 0 && this.#calls.every(parseArguments);
    if (BROKEN.test(this.#finish) || !(this.finished || whole)) throw new ProviderError("broken");
    if (FILTERED.test(this.#finish)) throw new ProviderError("filtered");

    if (OVERFLOWED.test(this.#finish) && this.#bytes === 0)
      throw new ProviderError("reported", { detail: this.#finish });

    const cutOff = CUT_OFF.test(this.#finish);
    const text = this.#endText();
    const made = this.#calls.length > 0 ? this.#calls : this.#callsInText(cutOff);
    const calls = finishCalls(made.slice(0, MAX_CALLS + 1), this.#request, this.#dialect.quirks, cutOff);
    const opaque = this.#opaque(calls);
    const plain = calls.map(({ index: _index, fields: _fields, ...call }) => call);
    return { reply: { role: "assistant", text, calls: plain, ...(opaque && { opaque }) }, cutOff };
  }

  /** What it cost, given an estimate of its input. */
  used(input: number): TokenUsage {
    const usage = readUsage(this.#usage, this.#timings);
    if (usage.input && this.finished) return { ...usage, estimated: false };
    const output = Math.max(usage.output, this.#tokens);
    return { ...usage, input: usage.input || input, output, estimated: true };
  }

  get #tokens(): number {
    return Math.ceil(this.#bytes / BYTES_PER_TOKEN);
  }

  #addText(words: string): void {
    this.#textLength += words.length;
    if (words) this.#filter.add(words);
  }

  #endText(): string {
    this.#filter.end();
    return this.#filter.text;
  }

  /** Rejects a call that also appears in untrusted text, since the model may only be quoting it. */
  #callsInText(cutOff: boolean): StreamedCall[] {
    const written = this.#filter.calls;
    if (!written) return [];
    const { tools, entries } = this.#request;
    const calls = parseTextCalls(written.markup, tools);
    const mayBeQuoted = entries.some(
      ({ role, untrusted, text }) =>
        untrusted &&
        role !== "assistant" &&
        text.includes(written.opener) &&
        calls.some(({ name }) => text.includes(name)),
    );
    if (mayBeQuoted || (calls.length === 0 && !cutOff)) throw new ProviderError("garbled");
    return calls.map((call) => ({ ...call, id: "", index: undefined, fields: {} }));
  }

  #opaque(calls: readonly StreamedCall[]): OpaqueData | undefined {
    const { provider, quirks } = this.#dialect;
    if (quirks.messages) return this.#bound && { ...this.#bound, provider };
    const { reasoning: _copy, ...others } = this.#fields;
    const data: ChatOpaqueData = {
      message: this.#details.length > 0 ? { ...others, reasoning_details: this.#details } : this.#fields,
      calls: calls.filter(({ fields }) => fields.extra_content).map(({ id, fields }) => ({ id, fields })),
    };
    const isKept = quirks.opaque.length > 0 && Object.keys(data.message).length + data.calls.length > 0;
    return isKept ? { provider, data } : undefined;
  }
}

/** A block of text comes in pieces, and its signature holds only for the whole. */
function addDetail(details: Detail[], piece: Detail): void {
  const last = details.at(-1);
  const field = piece.type === "reasoning.summary" ? "summary" : "text";
  const isText = piece.type === "reasoning.text" || field === "summary";
  if (isText && last && last.type === piece.type && last.index === piece.index && !last.signature)
    Object.assign(last, piece, { [field]: getDetailText(last) + getDetailText(piece) });
  else details.push(piece);
}

function getDetailText({ text, summary }: Detail): string {
  return text ?? summary ?? "";
}

function getDetailSignature(detail: Detail): unknown {
  return getDetailText(detail) ? detail.signature : detail;
}

function getErrorMessage(error: unknown): string {
  return z.object({ message: z.string() }).safeParse(error).data?.message ?? JSON.stringify(error);
}
