// The events of Anthropic's Messages API, as the chunks of a chat completion.
import type { Anthropic } from "@anthropic-ai/sdk";
import type { CompletionChunk, CompletionDelta } from "../completion.ts";
import type { KeptBlock } from "./request.ts";

type Event = Anthropic.RawMessageStreamEvent;

const NO_TOKENS = {
  input_tokens: 0,
  cache_read_input_tokens: 0,
  cache_creation_input_tokens: 0,
  output_tokens: 0,
};
type Counts = typeof NO_TOKENS;

/** Every event gives a chunk, if only an empty one, since it shows that the stream is alive. */
export async function* fromMessagesEvents(
  chunks: AsyncIterable<CompletionChunk>,
  prefix: string,
): AsyncGenerator<CompletionChunk> {
  const blocks = new Map<number, KeptBlock>();
  const counts = { ...NO_TOKENS };
  for await (const chunk of chunks) {
    for (const event of eventsIn(chunk as Event | Anthropic.Message)) {
      if (event.type === "message_start") yield { usage: addUsage(counts, event.message.usage) };
      else if (event.type === "content_block_start")
        yield { choices: [{ delta: startBlock(blocks, event) }] };
      else if (event.type === "content_block_delta")
        yield { choices: [{ delta: extendBlock(blocks, event) }] };
      else if (event.type === "message_delta") {
        const reason = event.delta.stop_reason;
        yield {
          usage: addUsage(counts, event.usage),
          error: reason === "schema_enforcement_failed" ? { message: reason } : undefined,
          choices: [{ delta: signedBlocks([...blocks.values()], prefix), finish_reason: reason }],
        };
      } else yield { error: chunk.error };
    }
  }
}

/** A gateway that does not stream sends the whole message. */
function eventsIn(sent: Event | Anthropic.Message): Event[] {
  if (sent.type !== "message") return [sent];
  const type = "content_block_start";
  const blocks = sent.content.map((block, index) => ({ type, index, content_block: block }));
  return [...blocks, { type: "message_delta", delta: sent, usage: sent.usage }] as Event[];
}

function startBlock(
  blocks: Map<number, KeptBlock>,
  { index, content_block: block }: Anthropic.RawContentBlockStartEvent,
): CompletionDelta {
  if (block.type === "tool_use") {
    blocks.set(index, { type: "tool_use" });
    // When it streams, the input here is an empty object and the real one follows.
    const input = Object.keys(block.input ?? {}).length > 0 ? block.input : "";
    return { tool_calls: [{ index, id: block.id, function: { name: block.name, arguments: input } }] };
  }
  if (block.type === "text") {
    blocks.set(index, { type: "text", text: block.text });
    return { content: block.text };
  }
  if (block.type === "thinking") {
    blocks.set(index, { type: "thinking", thinking: block.thinking, signature: block.signature ?? "" });
    return { reasoning: block.thinking };
  }
  if (block.type === "redacted_thinking") blocks.set(index, { type: block.type, data: block.data });
  return {};
}

function extendBlock(
  blocks: Map<number, KeptBlock>,
  { index, delta }: Anthropic.RawContentBlockDeltaEvent,
): CompletionDelta {
  const block = blocks.get(index);
  if (delta.type === "input_json_delta" && block?.type === "tool_use")
    return { tool_calls: [{ index, function: { arguments: delta.partial_json } }] };
  if (delta.type === "text_delta" && block?.type === "text") {
    block.text += delta.text;
    return { content: delta.text };
  }
  if (delta.type === "thinking_delta" && block?.type === "thinking") {
    block.thinking += delta.thinking;
    return { reasoning: delta.thinking };
  }
  if (delta.type === "signature_delta" && block?.type === "thinking") block.signature += delta.signature;
  return {};
}

/** Thinking is needed again only if calls follow it, since any other reply ends the turn. */
function signedBlocks(all: readonly KeptBlock[], prefix: string): CompletionDelta {
  const blocks = all.filter((block) =>
    block.type === "text" ? block.text.trim() : block.type !== "thinking" || block.signature,
  );
  const has = (type: KeptBlock["type"]): boolean => blocks.some((block) => block.type === type);
  return has("tool_use") && (has("thinking") || has("redacted_thinking"))
    ? { bound: { prefix, data: blocks } }
    : {};
}

/** Counts are running totals, and a later event may leave some out. Its `input_tokens` excludes the cache's. */
function addUsage(counts: Counts, usage: Partial<Record<keyof Counts, number | null>> | undefined): unknown {
  const names = Object.keys(counts) as (keyof Counts)[];
  for (const name of names) counts[name] = Math.max(counts[name], usage?.[name] ?? 0);
  const { input_tokens, output_tokens, ...cache } = counts;
  return {
    prompt_tokens: input_tokens + cache.cache_read_input_tokens + cache.cache_creation_input_tokens,
    completion_tokens: output_tokens,
    ...cache,
  };
}
