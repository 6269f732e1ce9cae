import * as z from "zod/mini";
import { attached, branchTo, ExportedId, OptionalText, paragraphs, readFields } from "./fields.ts";
import type { ParsedConversation, ParsedMessage } from "./shape.ts";

/** A script that merges or filters an export can write its times back with a space, or with a bare offset. */
const Time = z.nullish(
  z.string().check(
    z.overwrite((time: string) => time.replace(" ", "T").replace(/([+-]\d\d)(\d\d)$/, "$1:$2")),
    z.iso.datetime({ offset: true }),
  ),
);
const Files = z.nullish(z.array(z.object({ file_name: OptionalText, extracted_content: OptionalText })));
const Block = z.object({
  type: z.string(),
  text: OptionalText,
  name: OptionalText,
  input: z.optional(z.unknown()),
});

const ClaudeMessage = z.object({
  uuid: ExportedId,
  parent_message_uuid: OptionalText,
  sender: z.enum(["human", "user", "assistant", "system"]),
  created_at: Time,
  text: OptionalText,
  content: z.nullish(z.array(Block)),
  attachments: Files,
  files: Files,
});
type ClaudeMessage = z.infer<typeof ClaudeMessage>;

const Chat = z.object({
  uuid: ExportedId,
  name: OptionalText,
  created_at: Time,
  current_leaf_message_uuid: OptionalText,
  chat_messages: z.array(z.looseObject({ uuid: ExportedId })),
});

const KNOWN_BLOCKS = ["text", "voice_note", "thinking", "tool_use", "tool_result"];
/** By tool. Newer chats write their artifacts as files. */
const ARTIFACT_FIELDS = new Map([
  ["artifacts", "content"],
  ["create_file", "file_text"],
]);
const ROOT = "00000000-0000-4000-8000-000000000000";

export function readClaude(given: Record<string, unknown>): ParsedConversation {
  const chat = readFields(Chat, given);
  const all = new Map(
    chat.chat_messages.map((raw) => [raw.uuid, readFields(ClaudeMessage, raw, `message "${raw.uuid}": `)]),
  );
  const messages: ParsedMessage[] = [];
  let at = chat.created_at ?? new Date(0).toISOString();
  for (const said of lastVersion(all, chat.current_leaf_message_uuid)) {
    at = said.created_at ?? at;
    const message = { id: said.uuid, text: getMessageText(said), at };
    if (said.sender === "human" || said.sender === "user") messages.push({ ...message, role: "user" });
    if (said.sender === "assistant") messages.push({ ...message, role: "assistant", speaker: "Claude" });
  }
  return { name: `claude-${chat.uuid}`, title: chat.name ?? undefined, messages };
}

/** Older exports name no parents. Unless every message has its place in the tree, following it could lose some. */
function lastVersion(all: ReadonlyMap<string, ClaudeMessage>, current?: string | null): ClaudeMessage[] {
  const listed = [...all.values()];
  const placed = ({ parent_message_uuid: parent, sender }: ClaudeMessage): boolean =>
    all.has(parent ?? "") || (parent === ROOT && sender !== "assistant");
  if (!listed.every(placed)) return listed;

  const timeOf = (key: string): number => {
    const time = all.get(key)?.created_at;
    return time ? Date.parse(time) : 0;
  };
  const parents = new Map(listed.map((said) => [said.uuid, said.parent_message_uuid]));
  return branchTo(current, parents, timeOf).flatMap((key) => all.get(key) ?? []);
}

/** `text` repeats the blocks with thinking and placeholders mixed in, so it serves only where none is known. */
function getMessageText({ text, content, attachments, files }: ClaudeMessage): string {
  const extracted = new Set(attachments?.map(({ file_name }) => file_name));
  return paragraphs([
    ...(content?.some(({ type }) => KNOWN_BLOCKS.includes(type)) ? content.map(blockText) : [text]),
    // Claude turns a long paste into an attachment, so these can be the user's own words.
    ...(attachments ?? []).map((file) => attached(file.file_name, file.extracted_content)),
    ...(files ?? []).filter((file) => !extracted.has(file.file_name)).map((file) => attached(file.file_name)),
  ]);
}

function blockText({ type, text, name, input }: z.infer<typeof Block>): string | null | undefined {
  if (type === "text" || type === "voice_note") return text;
  // An artifact is written through a tool, but it is the answer that the user asked for.
  const field = type === "tool_use" && ARTIFACT_FIELDS.get(name ?? "");
  const artifact: unknown = field && Object(input)[field];
  return typeof artifact === "string" ? artifact : undefined;
}
