// OpenAI's Responses API, which its newer models need to call tools, as a translation of chat completions.
import type { OpenAI } from "openai";
import type { CompletionChunk, CompletionDelta } from "./completion.ts";
import type { OpaqueFields } from "./providers/quirks.ts";

/**
 * No item has an id, which the provider would look for among what it has not stored. Each has its type, without which
 * llama.cpp and some of Azure's endpoints refuse a message.
 */
type Item = OpenAI.Responses.ResponseInputItem | Omit<OpenAI.Responses.ResponseReasoningItem, "id">;

/** OpenRouter's name for encrypted reasoning, so that both are stored and sent back by the same code. */
const ENCRYPTED_REASONING = "reasoning.encrypted";
/** Stored beside the reasoning. Without its phase, a model can take its words before a call for a final answer. */
const PHASE = "message.phase";
const MIN_OUTPUT_TOKENS = 16;

export function toResponsesRequest(
  body: OpenAI.ChatCompletionCreateParams,
  outputLimit: number,
): OpenAI.Responses.ResponseCreateParamsStreaming {
  const { model, messages, tools, tool_choice, response_format: format } = body;
  return {
    model,
    prompt_cache_key: body.prompt_cache_key,
    prompt_cache_options: body.prompt_cache_options,
    input: messages.flatMap(toInputItems) as OpenAI.Responses.ResponseInput,
    ...(tools && {
      tools: tools.flatMap((tool) => (tool.type === "function" ? toResponsesTool(tool.function) : [])),
    }),
    ...(tool_choice === "required" && { tool_choice }),
    ...(format?.type === "json_schema" && {
      text: { format: { type: "json_schema", schema: {}, ...format.json_schema } },
    }),
    max_output_tokens: Math.max(outputLimit, MIN_OUTPUT_TOKENS),
    // Otherwise the provider keeps every conversation, where forgetting cannot reach it.
    store: false,
    stream: true,
  };
}

/** Left to itself, this API makes a schema strict, and the model then fills in every optional argument. */
function toResponsesTool({ parameters, ...named }: OpenAI.FunctionDefinition): OpenAI.Responses.FunctionTool {
  return { type: "function", ...named, parameters: parameters ?? null, strict: false };
}

function toInputItems(message: OpenAI.ChatCompletionMessageParam): Item[] {
  if (message.role === "assistant") return toReplyItems(message);
  const content = Array.isArray(message.content)
    ? message.content.flatMap(toInputPart)
    : `${message.content}`;
  if (message.role === "tool")
    return [{ type: "function_call_output", call_id: message.tool_call_id, output: content }];
  return [{ type: "message", role: message.role === "user" ? "user" : "system", content }];
}

function toInputPart(
  part: OpenAI.ChatCompletionContentPart,
): (OpenAI.Responses.ResponseInputText | OpenAI.Responses.ResponseInputImage)[] {
  if (part.type === "text") return [{ ...part, type: "input_text" }];
  if (part.type !== "image_url") return [];
  return [{ ...part, type: "input_image", image_url: part.image_url.url, detail: "auto" }];
}

function toReplyItems(reply: OpenAI.ChatCompletionAssistantMessageParam & OpaqueFields): Item[] {
  const { content, tool_calls: calls = [], reasoning_details: details = [] } = reply;
  const kept = (kind: string): string[] =>
    (details as NonNullable<CompletionDelta["reasoning_details"]>).flatMap(({ type, data = "" }) =>
      type === kind ? data : [],
    );
  const phase = kept(PHASE).at(-1) as OpenAI.Responses.EasyInputMessage["phase"];
  const text = Array.isArray(content)
    ? content.map((part) => ("text" in part ? part.text : "")).join("")
    : content;
  const message: Item = { type: "message", role: "assistant", content: `${text}`, phase };
  return [
    ...kept(ENCRYPTED_REASONING).map(
      (data): Item => ({ type: "reasoning", summary: [], encrypted_content: data }),
    ),
    ...(content ? [message] : []),
    ...calls.flatMap((call): Item[] =>
      call.type === "function" ? [{ type: "function_call", call_id: call.id, ...call.function }] : [],
    ),
  ];
}

/** Every event gives a chunk, if only an empty one, since it shows that the stream is alive. */
export async function* fromResponsesEvents(
  events: AsyncIterable<CompletionChunk>,
): AsyncGenerator<CompletionChunk> {
  let hasSpoken = false;
  let gap = "";
  let hasArguments = false;
  for await (const chunk of events) {
    const event = chunk as OpenAI.Responses.ResponseStreamEvent;
    if (event.type === "response.output_text.delta" || event.type === "response.refusal.delta") {
      yield { choices: [{ delta: { content: gap + event.delta } }] };
      [hasSpoken, gap] = [true, ""];
    } else if (event.type === "response.output_item.added") {
      hasArguments = false;
      yield { choices: [{ delta: toCallDelta(event, { whole: false }) }] };
    } else if (event.type === "response.function_call_arguments.delta") {
      hasArguments = true;
      const piece = { index: event.output_index, function: { arguments: event.delta } };
      yield { choices: [{ delta: { tool_calls: [piece] } }] };
    } else if (event.type === "response.output_item.done") {
      gap = hasSpoken ? "\n\n" : "";
      const delta = toCallDelta(event, { whole: !hasArguments }) ?? toReasoningDelta(event.item);
      yield { choices: [{ delta }] };
    } else if (/^response\.(completed|incomplete|failed)$/.test(event.type) && "response" in event) {
      yield toFinalChunk(event.response);
    } else yield { error: event.type === "error" ? event : chunk.error };
  }
}

/** Arguments count against the allowance as they stream in, so the finished call has them only if they did not. */
function toCallDelta(
  { item, output_index: index }: Omit<OpenAI.Responses.ResponseOutputItemDoneEvent, "type">,
  { whole }: { whole: boolean },
): CompletionDelta | undefined {
  if (item.type !== "function_call") return undefined;
  const { call_id: id, name } = item;
  return { tool_calls: [{ index, id, function: { name, arguments: whole ? item.arguments : "" } }] };
}

function toReasoningDelta(item: OpenAI.Responses.ResponseOutputItem): CompletionDelta {
  if (item.type === "message" && item.phase)
    return { reasoning_details: [{ type: PHASE, data: item.phase }] };
  const data = item.type === "reasoning" && item.encrypted_content;
  return data ? { reasoning_details: [{ type: ENCRYPTED_REASONING, data }] } : {};
}

function toFinalChunk(response: OpenAI.Responses.Response): CompletionChunk {
  const { status, error, incomplete_details: why, usage } = response;
  const cutOff = why?.reason === "content_filter" ? why.reason : "length";
  return {
    error,
    choices: [{ finish_reason: status === "incomplete" ? cutOff : status === "failed" ? "error" : "stop" }],
    usage: usage && {
      prompt_tokens: usage.input_tokens,
      completion_tokens: usage.output_tokens,
      prompt_tokens_details: usage.input_tokens_details,
    },
  };
}
