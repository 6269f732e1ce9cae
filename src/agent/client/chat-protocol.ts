import type { OpenAI } from "openai";
import type { ModelRequest } from "../model.ts";
import { toWireFormat, toWireTool } from "../schema/wire-tools.ts";
import type { Reply, TranscriptEntry, UserEntry } from "../transcript.ts";
import { positionsToMark } from "./providers/cache-marks.ts";
import { canSee, type Dialect } from "./providers/dialect.ts";
import { OPENING_LINE, toWireCall, toWireId, toWireText, withUnseenImages } from "./providers/history.ts";
import type { OpaqueFields, Quirks } from "./providers/quirks.ts";

type Message = OpenAI.ChatCompletionMessageParam;

/** The `data` of `Reply.opaque`. */
export interface ChatOpaqueData {
  message: OpaqueFields;
  calls: { id: string; fields: OpaqueFields }[];
}

const MARKS = {
  cache_control: { cache_control: { type: "ephemeral" } },
  breakpoints: { prompt_cache_breakpoint: { mode: "explicit" } },
};

export function toWireRequest(
  request: ModelRequest,
  dialect: Dialect,
  outputLimit: number,
): OpenAI.ChatCompletionCreateParamsStreaming {
  const { system, entries, tools, format, mustCall, cache } = request;
  const { model, quirks } = dialect;
  const messages: Message[] = [
    { role: "system", content: toWireText(system) },
    ...entries.map((entry) => toWireMessage(entry, dialect)),
  ];
  const marked = withCacheMarks(messages, request, quirks);
  return {
    model,
    messages: quirks.alternatesRoles ? alternating(marked) : marked,
    ...(tools.length > 0 && {
      tools: tools.map((tool) => ({ type: "function", function: toWireTool(tool, quirks.schemas) })),
    }),
    ...(mustCall && !quirks.refusesForcedCalls && { tool_choice: "required" }),
    ...(tools.length > 0 && quirks.toolsWithoutReasoning && { reasoning_effort: "none" }),
    ...(format &&
      quirks.takesSchema && {
        response_format: { type: "json_schema", json_schema: toWireFormat(format, quirks.schemas) },
      }),
    ...quirks.sampling,
    ...(cache && quirks.cacheKeyField && { [quirks.cacheKeyField]: cache.key }),
    ...(quirks.asksToCache && { cache_prompt: true }),
    // Otherwise it charges for caching each request to its very end, which no later one repeats.
    ...(quirks.cacheMarks === "breakpoints" && { prompt_cache_options: { mode: "explicit" } }),
    [quirks.limitField]: outputLimit,
    stream: true,
    ...(quirks.askForUsage && { stream_options: { include_usage: true } }),
  };
}

/**
 * Only a content part can carry a cache mark. Every text becomes a part, so that a message is the same with or
 * without one.
 */
function withCacheMarks(messages: Message[], request: ModelRequest, { cacheMarks }: Quirks): Message[] {
  if (!request.cache || !cacheMarks) return messages;
  // The Responses API takes no breakpoint on what the model wrote.
  const canMark = (entry: TranscriptEntry): boolean =>
    entry.role !== "assistant" || (cacheMarks === "cache_control" && entry.calls.length === 0);
  const marked = [0, ...positionsToMark(request, canMark).map((position) => position + 1)];
  return messages.map((message, position) => {
    if (!message.content) return message;
    const parts = toParts(message);
    if (marked.includes(position)) parts.push({ ...parts.pop(), ...MARKS[cacheMarks] });
    return { ...message, content: parts } as Message;
  });
}

/** Joins neighbours of one role. The user must begin. */
function alternating(messages: readonly Message[]): Message[] {
  const joined: Message[] = [];
  for (const message of messages) {
    const last = joined.at(-1);
    if (last?.role === "system" && message.role === "assistant")
      joined.push({ role: "user", content: OPENING_LINE }, message);
    else if (last?.role !== message.role || message.role === "tool") joined.push(message);
    else {
      const hasParts = [last, message].some(({ content }) => Array.isArray(content));
      const content = hasParts
        ? [last, message].flatMap(toParts)
        : [last.content, message.content].filter(Boolean).join("\n\n");
      joined.splice(-1, 1, { ...message, content } as Message);
    }
  }
  return joined;
}

function toParts({ content }: Message): object[] {
  if (!content) return [];
  return typeof content === "string" ? [{ type: "text", text: content }] : [...content];
}

function toWireMessage(entry: TranscriptEntry, dialect: Dialect): Message {
  if (entry.role === "user") return { role: "user", content: toUserContent(entry, dialect) };
  if (entry.role === "assistant") return toWireReply(entry, dialect);
  const id = toWireId(entry.call, dialect.quirks);
  return { role: "tool", tool_call_id: id, content: toWireText(entry.text) };
}

function toWireReply({ text, calls, opaque }: Reply, { provider, quirks }: Dialect): Message {
  const own = opaque?.provider === provider && !opaque.prefix ? (opaque.data as ChatOpaqueData) : undefined;
  const wanted = (fields: OpaqueFields = {}): OpaqueFields =>
    Object.fromEntries(quirks.opaque.flatMap((name) => (name in fields ? [[name, fields[name]]] : [])));
  const fields = wanted({ ...quirks.filler?.message, ...own?.message });
  if (calls.length === 0) return { role: "assistant", content: toWireText(text), ...fields };
  return {
    role: "assistant",
    content: text.trim() ? toWireText(text) : quirks.noText,
    ...fields,
    tool_calls: calls.map((call, position) => {
      const { id, ...named } = toWireCall(call, quirks);
      const kept = own?.calls.find((each) => each.id === call.id)?.fields;
      const callFields = wanted({ ...(position === 0 && quirks.filler?.call), ...kept });
      return { id, type: "function", function: named, ...callFields };
    }),
  };
}

function toUserContent(entry: UserEntry, dialect: Dialect): string | OpenAI.ChatCompletionContentPart[] {
  const text = withUnseenImages(entry, dialect);
  const images = (entry.media ?? [])
    .filter((image) => canSee(dialect, image))
    .map(({ type, base64 }) => ({
      type: "image_url" as const,
      image_url: { url: `data:${type};base64,${base64}` },
    }));
  return images.length > 0 ? [{ type: "text", text }, ...images] : text;
}
