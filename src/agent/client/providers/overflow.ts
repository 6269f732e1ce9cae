// Detects that a request was rejected for its size. Few providers have an error code for that, and none for the
// limit.
import type { ProviderError } from "../provider-error.ts";

/** A rate limit's 429 also speaks of too many tokens. Some servers and gateways answer an overflow with a 5xx. */
const STATUSES = [400, 413, 422, 500, 502, 503];

/** Each finds the window's size in an error's text. */
const WINDOW_SIZES = [
  // llama.cpp
  /n_ctx\W{1,4}(\d+)/,
  // OpenAI, OpenRouter, DeepSeek, vLLM, SGLang, xAI, Together, llama.cpp and Workers AI
  /(?:maximum|model's|available|configured) (?:context|prompt|model) (?:length|size|window)(?: limit)?(?: is| of|:)?(?: only)? \(?(\d+)/i,
  // Anthropic
  /too long.{0,60}?\d+ tokens > (\d+)/i,
  /exceed context limit: \d+ \+ \d+ > (\d+)/i,
  // Gemini
  /token count.{0,60}?(?:maximum number of tokens allowed|only supports up to|exceeds the limit of) \(?(\d+)/i,
  // OpenAI, for a model whose input has a limit of its own
  /input tokens exceed the configured limit of (\d+)/i,
  // Mistral
  /with (\d+) maximum context length/i,
  // Workers AI
  /context window limit \((\d+)/i,
  // vLLM and Text Generation Inference
  /(?:max_model_len\D{1,20}|max_new_tokens` must be <= |maximum allowed input length of )(\d+)/i,
  // LM Studio, Moonshot and Cerebras
  /(?:context length of only|exceeded model token limit:|current length is \d+ while limit is) (\d+)/i,
  // Groq, for one request that is larger than a whole minute's allowance and so can never pass
  /request too large.{0,200}?tokens per minute.{0,20}?limit (\d+)/i,
];

const UNSIZED = [
  /context_length_exceeded|exceed_context_size|context_window_exceeded|ContextWindowExceeded/,
  /(exceed|greater than|longer than|larger than).{0,40}?context[ _](length|window|size|limit)/i,
  /context (length|window|size).{0,20}?exceed/i,
  /(prompt|input) (is )?too long|reduce the length of the (messages|prompt|input)/i,
];

/** Each finds the most that a model may be asked to write, which is a limit apart from its window. */
const OUTPUT_LIMITS = [
  /supports at most (\d+) completion tokens/i,
  /> (\d+), which is the maximum allowed number of output tokens/i,
  /valid range of max_tokens is \[\d+, (\d+)\]/i,
  /max_(?:completion_|output_)?tokens\W{1,3}must be less than or equal to \W?(\d+)/i,
];

/** Undefined if the error is not an overflow. */
export function readOverflow(error: ProviderError): { windowTokens: number | undefined } | undefined {
  const text = getErrorText(error);
  const windowTokens = firstNumber(WINDOW_SIZES, text);
  return windowTokens || UNSIZED.some((pattern) => pattern.test(text)) ? { windowTokens } : undefined;
}

export function readOutputLimit(error: ProviderError): number | undefined {
  return firstNumber(OUTPUT_LIMITS, getErrorText(error));
}

function getErrorText({ kind, status, detail, body }: ProviderError): string {
  if (kind !== "reported" && !STATUSES.includes(status)) return "";
  // Go's JSON escapes the angle brackets, and a gateway passes that on inside a string.
  return `${detail} ${body}`.replace(/(?<=\d),(?=\d{3}\b)/g, "").replace(/\\+u003e/g, ">");
}

function firstNumber(patterns: readonly RegExp[], text: string): number | undefined {
  return patterns.map((pattern) => Number(pattern.exec(text)?.[1])).find((tokens) => tokens > 0);
}
