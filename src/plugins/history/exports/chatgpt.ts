import * as z from "zod/mini";
import { attached, branchTo, ExportedId, OptionalText, paragraphs, readFields } from "./fields.ts";
import type { ParsedConversation, ParsedMessage } from "./shape.ts";

const Seconds = z.nullish(z.number().check(z.gte(0), z.lt(1e11)));

const Node = z.object({
  parent: OptionalText,
  message: z.nullish(z.looseObject({ create_time: Seconds, author: z.object({ role: z.string() }) })),
});

const Chat = z.object({
  title: OptionalText,
  create_time: Seconds,
  update_time: Seconds,
  current_node: OptionalText,
  mapping: z.record(ExportedId, Node),
});

const ChatGptMessage = z.object({
  recipient: OptionalText,
  content: z.nullish(
    z.object({
      content_type: z.string(),
      // Of the parts that are objects, only the transcript of speech has text.
      parts: z.nullish(z.array(z.nullable(z.union([z.string(), z.object({ text: OptionalText })])))),
    }),
  ),
  metadata: z.nullish(
    z.object({
      is_visually_hidden_from_conversation: z.nullish(z.boolean()),
      attachments: z.nullish(z.array(z.object({ name: OptionalText }))),
    }),
  ),
});

/** The other types are reasoning, code for tools, their output, and custom instructions. */
const SPOKEN = ["text", "multimodal_text"];

/** The user had ChatGPT keep this chat out of its memory. */
export function isOffTheRecord(given: Record<string, unknown>): boolean {
  return given.is_do_not_remember === true || given.is_temporary_chat === true;
}

/** The branch that ChatGPT showed last, and on it only what the user could see being said. */
export function readChatGpt(given: Record<string, unknown>): ParsedConversation {
  const id = readFields(z.object({ id: ExportedId }), { id: given.conversation_id ?? given.id }).id;
  const chat = readFields(Chat, given);
  const parents = new Map(Object.entries(chat.mapping).map(([key, { parent }]) => [key, parent]));
  const timeOf = (key: string): number => chat.mapping[key]?.message?.create_time ?? 0;
  const messages: ParsedMessage[] = [];
  let seconds = chat.create_time || chat.update_time || 0;
  for (const key of branchTo(chat.current_node, parents, timeOf)) {
    const message = chat.mapping[key]?.message;
    seconds = message?.create_time || seconds;
    const role = message?.author.role;
    if (role !== "user" && role !== "assistant") continue;
    const text = shownText(readFields(ChatGptMessage, message, `message "${key}": `));
    if (text === undefined) continue;
    const at = new Date(seconds * 1000).toISOString();
    messages.push(
      role === "user"
        ? { id: key, role, text, at }
        : { id: key, role, speaker: "ChatGPT", text: withoutMarkers(text), at },
    );
  }
  return { name: `chatgpt-${id}`, title: chat.title ?? undefined, messages };
}

function shownText({ recipient, content, metadata }: z.infer<typeof ChatGptMessage>): string | undefined {
  const toTool = (recipient ?? "all") !== "all";
  if (toTool || metadata?.is_visually_hidden_from_conversation) return undefined;
  if (!content || !SPOKEN.includes(content.content_type)) return undefined;
  return paragraphs([
    ...(content.parts ?? []).map((part) => (typeof part === "string" ? part : part?.text)),
    ...(metadata?.attachments ?? []).map(({ name }) => attached(name)),
  ]);
}

/** ChatGPT marks citations and widgets with private-use characters, and in older chats as 【3†source】. */
function withoutMarkers(text: string): string {
  return text
    .replace(/( ?)\ue200([^\ue200\ue201]*)\ue201/g, (_, space: string, marker: string) => {
      const words = getMarkerText(marker);
      return words && space + words;
    })
    .replace(/ ?【[\d:]+†[^【】]*】|[\ue200-\ue206]/g, "");
}

/** Names and links are part of their sentence. Any other marker only points at something the export lacks. */
function getMarkerText(marker: string): string {
  const [kind = "", label = "", target = ""] = marker.split("\ue202");
  if (kind === "url" || kind === "link_title")
    return /^https?:/.test(target) ? `[${label}](${target})` : label;
  if (!/^(\w*entity|product)$/.test(kind)) return "";
  try {
    const name: unknown = JSON.parse(label)[1];
    return typeof name === "string" ? name : "";
  } catch {
    return label;
  }
}
