// A request in the shape of Anthropic's Messages API.
import { createHash } from "node:crypto";
import type { Anthropic } from "@anthropic-ai/sdk";
import type { ModelRequest } from "../../model.ts";
import { toWireFormat, toWireTool } from "../../schema/wire-tools.ts";
import type { Media, PdfDocument, Reply, TranscriptEntry, UserEntry } from "../../transcript.ts";
import { positionsToMark } from "../providers/cache-marks.ts";
import { canSee, type Dialect, documentsToSend } from "../providers/dialect.ts";
import { OPENING_LINE, toWireCall, toWireId, toWireText, withUnseenImages } from "../providers/history.ts";

type Block = Anthropic.ContentBlockParam;

/** A reply's blocks in the order they came. Its calls are stored with the reply, so only their places are here. */
export type KeptBlock =
  | Anthropic.ThinkingBlockParam
  | Anthropic.RedactedThinkingBlockParam
  | Anthropic.TextBlockParam
  | { type: "tool_use" };

interface Turn {
  role: "user" | "assistant";
  content: Block[];
}

const MARK = { cache_control: { type: "ephemeral" } } as const;
/** The API allows four marks, and the tools and the system prompt take one each. */
const MAX_MESSAGE_MARKS = 2;

/**
 * `prefix` is a digest of all that the reply will follow. Anthropic refuses a thinking block once anything before it
 * has changed, so a block is sent back only where the digest is the same as when it was written.
 */
export function toMessagesRequest(
  request: ModelRequest,
  dialect: Dialect,
  outputLimit: number,
): { body: Anthropic.MessageCreateParamsStreaming; prefix: string } {
  const { entries, format, cache } = request;
  const { model, quirks } = dialect;
  const system = [{ type: "text" as const, text: toWireText(request.system) }];
  const tools = request.tools.map((tool): Anthropic.Tool => {
    const { parameters, ...named } = toWireTool(tool, quirks.schemas);
    return { ...named, input_schema: { type: "object", ...parameters } };
  });
  const documents = documentsToSend(request, dialect);

  const digest = createHash("sha256").update(JSON.stringify([tools, system]));
  const turns = entries.map((entry) => {
    const bound = entry.role === "assistant" && entry.opaque?.provider === dialect.provider && entry.opaque;
    const isValid = bound && quirks.replaysThinking && bound.prefix === digest.copy().digest("hex");
    const turn = toTurn(entry, dialect, documents, isValid ? (bound.data as KeptBlock[]) : undefined);
    digest.update(JSON.stringify(turn));
    return turn;
  });

  const marks = cache !== undefined && quirks.cacheMarks !== undefined;
  const positions = marks ? positionsToMark(request, () => true).slice(0, MAX_MESSAGE_MARKS) : [];
  const marked = turns.map((turn, position) => ({
    ...turn,
    content: withMark(turn.content, positions.includes(position)),
  }));
  const forced = request.mustCall && !quirks.refusesForcedCalls;
  const body: Anthropic.MessageCreateParamsStreaming = {
    model,
    max_tokens: outputLimit,
    system: withMark(system, marks),
    messages: alternating(marked),
    ...(tools.length > 0 && { tools: withMark(tools, marks) }),
    ...(forced && { tool_choice: { type: "any" } }),
    // Background calls have no tools, and are left to the model's own default. A forced call allows no thinking.
    ...(tools.length > 0 && !forced && quirks.adaptiveThinking && { thinking: { type: "adaptive" } }),
    // It refuses a schema with an open object.
    ...(format?.strict &&
      quirks.takesSchema && {
        output_config: {
          format: { type: "json_schema", schema: toWireFormat(format, quirks.schemas).schema },
        },
      }),
    stream: true,
  };
  return { body, prefix: digest.digest("hex") };
}

function toTurn(
  entry: TranscriptEntry,
  dialect: Dialect,
  documents: readonly PdfDocument[],
  kept: KeptBlock[] | undefined,
): Turn {
  if (entry.role === "user") return { role: "user", content: questionBlocks(entry, dialect, documents) };
  if (entry.role === "assistant") return { role: "assistant", content: replyBlocks(entry, dialect, kept) };
  const result: Block = {
    type: "tool_result",
    tool_use_id: toWireId(entry.call, dialect.quirks),
    content: toWireText(entry.text),
    ...(entry.outcome === "error" && { is_error: true }),
  };
  return { role: "user", content: [result] };
}

/** Files come before the words about them, as Anthropic advises. */
function questionBlocks(entry: UserEntry, dialect: Dialect, sent: readonly PdfDocument[]): Block[] {
  const documents = sent.filter((document) => entry.documents?.includes(document));
  const images = (entry.media ?? []).filter((image) => canSee(dialect, image));
  const text = documents.reduce(
    (words, { name, excerpt }) => words.replace(excerpt, () => `[Attached: ${name}]`),
    entry.text,
  );
  return [
    ...documents.map(toDocumentBlock),
    ...images.map(toImageBlock),
    { type: "text", text: withUnseenImages({ ...entry, text }, dialect) },
  ];
}

function toDocumentBlock(document: PdfDocument): Block {
  const source = { type: "base64", media_type: "application/pdf", data: document.readBase64() } as const;
  return { type: "document", title: document.name, source };
}

function toImageBlock({ type, base64 }: Media): Block {
  const media_type = type as Anthropic.Base64ImageSource["media_type"];
  return { type: "image", source: { type: "base64", media_type, data: base64 } };
}

function replyBlocks({ text, calls }: Reply, { quirks }: Dialect, kept: KeptBlock[] | undefined): Block[] {
  const uses = calls.map((call): Block => {
    const { arguments: input, ...named } = toWireCall(call, quirks);
    return { type: "tool_use", ...named, input: JSON.parse(input) };
  });
  if (kept)
    return [...kept.flatMap((block) => (block.type === "tool_use" ? uses.splice(0, 1) : block)), ...uses];
  return text.trim() || uses.length === 0 ? [{ type: "text", text: toWireText(text) }, ...uses] : uses;
}

/** Joins neighbours of one role, so that all of a reply's results are in the message after it. The user must begin. */
function alternating(turns: readonly Turn[]): Turn[] {
  const opening: Turn = { role: "user", content: [{ type: "text", text: OPENING_LINE }] };
  const messages = turns[0]?.role === "user" ? [] : [opening];
  for (const { role, content } of turns) {
    const last = messages.at(-1);
    if (last?.role === role) last.content.push(...content);
    else messages.push({ role, content: [...content] });
  }
  return messages;
}

function withMark<Part extends object>(parts: Part[], isMarked: boolean): Part[] {
  return parts.map((part, position) =>
    isMarked && position === parts.length - 1 ? { ...part, ...MARK } : part,
  );
}
