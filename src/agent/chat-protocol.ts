import type { OpenAI } from "openai";
import { hash } from "../cortex/hash.ts";
import type { ModelRequest } from "./model.ts";
import type { OpaqueFields, Quirks } from "./providers/quirks.ts";
import { toWireFormat, toWireTool } from "./schema/wire-tools.ts";
import { type Entry, type Media, parseArguments, type Reply, type Said } from "./transcript.ts";

/** Whom a request is written for. */
export interface Dialect {
  model: string;
  /** Stands for the endpoint and the model, which alone get their opaque fields back. */
  provider: string;
  quirks: Quirks;
  seesImages: boolean;
  /** The endpoint's own, until a refusal shows that they are smaller. */
  windowTokens: number;
  outputTokens: number;
  /** A refusal has named the model's own output limit. */
  outputLowered?: boolean;
}

export function canSee({ seesImages, quirks }: Dialect, { type }: Media): boolean {
  return seesImages && !quirks.refusedImages?.includes(type);
}

/** The `data` of `Reply.opaque`. */
export interface Opaque {
  message: OpaqueFields;
  calls: { id: string; fields: OpaqueFields }[];
}

/** Several providers refuse empty content. */
const NOTHING = "(empty)";

export function toWireRequest(
  {
    system,
    entries,
    tools,
    format,
    mustCall,
  }: Pick<ModelRequest, "system" | "entries" | "tools" | "format" | "mustCall">,
  dialect: Dialect,
  outputLimit: number,
): OpenAI.ChatCompletionCreateParamsStreaming {
  const { model, quirks } = dialect;
  return {
    model,
    messages: [
      { role: "system", content: contentOf(system) },
      ...entries.map((entry) => toWireMessage(entry, dialect)),
    ],
    ...(tools.length > 0 && {
      tools: tools.map((tool) => ({ type: "function", function: toWireTool(tool, quirks.schemas) })),
    }),
    ...(mustCall && { tool_choice: "required" }),
    ...(tools.length > 0 && quirks.toolsWithoutReasoning && { reasoning_effort: "none" }),
    ...(format &&
      quirks.takesSchema && {
        response_format: { type: "json_schema", json_schema: toWireFormat(format, quirks.schemas) },
      }),
    ...quirks.sampling,
    [quirks.limitField]: outputLimit,
    stream: true,
    ...(quirks.askForUsage && { stream_options: { include_usage: true } }),
  };
}

function toWireMessage(entry: Entry, dialect: Dialect): OpenAI.ChatCompletionMessageParam {
  if (entry.role === "user") return { role: "user", content: partsOf(entry, dialect) };
  if (entry.role === "assistant") return toWireReply(entry, dialect);
  return { role: "tool", tool_call_id: idOf(entry.call, dialect.quirks), content: contentOf(entry.text) };
}

function toWireReply(
  { text, calls, opaque }: Reply,
  { provider, quirks }: Dialect,
): OpenAI.ChatCompletionAssistantMessageParam {
  const own = opaque?.provider === provider ? (opaque.data as Opaque) : undefined;
  const wanted = (fields: OpaqueFields = {}): OpaqueFields =>
    Object.fromEntries(quirks.opaque.flatMap((name) => (name in fields ? [[name, fields[name]]] : [])));
  const fields = wanted({ ...quirks.filler?.message, ...own?.message });
  if (calls.length === 0) return { role: "assistant", content: contentOf(text), ...fields };
  return {
    role: "assistant",
    content: text.trim() ? contentOf(text) : quirks.noText,
    ...fields,
    tool_calls: calls.map((call, position) => ({
      id: idOf(call.id, quirks),
      type: "function",
      // Providers refuse a history that holds broken JSON or names. The call's result says what was broken.
      function: {
        name: call.name.replace(/[^\w.-]/g, "_").slice(0, 64) || "unnamed",
        arguments: parseArguments(call) ? call.arguments : "{}",
      },
      ...wanted({
        ...(position === 0 && quirks.filler?.call),
        ...own?.calls.find(({ id }) => id === call.id)?.fields,
      }),
    })),
  };
}

function partsOf({ text, media = [] }: Said, dialect: Dialect): string | OpenAI.ChatCompletionContentPart[] {
  const missing = media
    .filter((image) => !canSee(dialect, image))
    .map(({ name }) => `\n[You cannot see the attachment ${name}. Do not guess what is in it.]`);
  const words = contentOf(text + missing.join(""));
  const images = media
    .filter((image) => canSee(dialect, image))
    .map(({ type, base64 }) => ({
      type: "image_url" as const,
      image_url: { url: `data:${type};base64,${base64}` },
    }));
  return images.length > 0 ? [{ type: "text", text: words }, ...images] : words;
}

/** Half of a surrogate pair, which cutting a text can leave, makes strict servers refuse the whole body. */
function contentOf(text: string): string {
  return text.trim() ? text.toWellFormed() : NOTHING;
}

function idOf(id: string, { callId }: Quirks): string {
  return !callId || callId.test(id) ? id : `call_${hash("call", id).slice(0, 24)}`;
}
