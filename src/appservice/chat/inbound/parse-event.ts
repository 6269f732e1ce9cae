// Parses a decrypted event into a message, an edit, a reaction or a redaction.

import { z } from "zod";
import { MatrixId } from "../../events.ts";
import type { MatrixUpload } from "../tables.ts";

export interface MessageContent {
  msgtype: string;
  body: string;
  mentions: string[];
  upload: MatrixUpload | null;
}

export interface MatrixMessage {
  kind: "message";
  words: MessageContent;
  thread: string | null;
  replyTo: string | null;
}

export type ParsedEvent =
  | MatrixMessage
  | { kind: "edit"; target: string; words: MessageContent }
  | { kind: "reaction"; target: string; key: string }
  | { kind: "redaction"; target: string };

/** Clients fill optional fields in different ways, so an invalid value counts as absent. */
const lenient = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);

const Related = z.object({
  "m.relates_to": lenient(
    z.object({
      rel_type: lenient(z.string()),
      event_id: lenient(MatrixId),
      key: lenient(z.string()),
      is_falling_back: lenient(z.boolean()),
      "m.in_reply_to": lenient(z.object({ event_id: MatrixId })),
    }),
  ),
});

const Message = z.object({
  msgtype: z.string().max(255).default("m.image"),
  body: z.string().max(65_536),
  formatted_body: lenient(z.string()),
  "m.mentions": lenient(z.object({ user_ids: lenient(z.array(MatrixId)) })),
  filename: lenient(z.string()),
  info: lenient(
    z.object({ size: lenient(z.number()), mimetype: lenient(z.string()), duration: lenient(z.number()) }),
  ),
  "org.matrix.msc3245.voice": lenient(z.object({})),
  "m.voice": lenient(z.object({})),
  url: z.unknown().optional(),
  file: z.unknown().optional(),
  geo_uri: lenient(z.string().max(200)),
});

const WITH_FILES = ["m.image", "m.file", "m.audio", "m.video"];
const USER_IDS = /@[^\s:@"<>/]{1,250}:[\w.-]*\w(?::\d+)?/g;
/** Older clients put the message they reply to in front of the reply. */
const QUOTED_TEXT = /^> (\* )?<@.*\n(>.*\n)*\n/;
const QUOTED_HTML = /^<mx-reply>.*<\/mx-reply>/s;

/** Undefined for an event that means nothing here. One that is malformed throws a ZodError. */
export function parseEvent(type: string, content: Record<string, unknown>): ParsedEvent | undefined {
  if (Object.keys(content).length === 0) return undefined;
  if (type === "m.room.redaction") return { kind: "redaction", target: MatrixId.parse(content.redacts) };
  const relation = Related.parse(content)["m.relates_to"];
  const { rel_type, event_id: target, key } = relation ?? {};
  if (type === "m.reaction") return target && key ? { kind: "reaction", target, key } : undefined;
  if (type !== "m.room.message" && type !== "m.sticker") return undefined;
  if (rel_type === "m.replace")
    return { kind: "edit", target: MatrixId.parse(target), words: parseContent(content["m.new_content"]) };

  const quoted = relation?.["m.in_reply_to"]?.event_id;
  const thread = parseThreadId(content);
  const replyTo = thread && relation?.is_falling_back ? null : (quoted ?? null);
  return { kind: "message", words: parseContent(content, quoted !== undefined), thread, replyTo };
}

/** Works on an encrypted event too, since relations are not encrypted. */
export function parseThreadId(content: Record<string, unknown>): string | null {
  const relation = Related.parse(content)["m.relates_to"];
  return (relation?.rel_type === "m.thread" && relation.event_id) || null;
}

/** What was typed with a file. Without a caption, the body only repeats the file's name. */
export function getCaption({ body, upload }: Pick<MessageContent, "body" | "upload">): string {
  return upload?.name === body || (upload?.voice && /^voice message$/i.test(body)) ? "" : body;
}

/** The user ids that are written out in a text. */
export function userIdsIn(text: string): string[] {
  return text.replace(/%40/g, "@").replace(/%3A/gi, ":").match(USER_IDS) ?? [];
}

function parseContent(content: unknown, isReply = false): MessageContent {
  const message = Message.parse(content);
  const { msgtype, info, url, file, geo_uri } = message;
  const text = (isReply ? message.body.replace(QUOTED_TEXT, "") : message.body).toWellFormed();
  const listed = message["m.mentions"];
  // A client that lists no mentions shows them only as links.
  const mentions = listed
    ? (listed.user_ids ?? [])
    : userIdsIn(message.formatted_body?.replace(QUOTED_HTML, "") ?? "");
  if (!WITH_FILES.includes(msgtype))
    return { msgtype, body: geo_uri ? `${text} (${geo_uri})` : text, mentions, upload: null };
  const name = message.filename?.toWellFormed() || text || "file";
  const isVoice = msgtype === "m.audio" && (message["org.matrix.msc3245.voice"] ?? message["m.voice"]);
  const upload = {
    name,
    size: info?.size,
    type: info?.mimetype,
    source: file ? { file } : { url },
    ...(isVoice && { voice: { seconds: info?.duration && info.duration / 1000 } }),
  };
  return { msgtype, body: text || name, mentions, upload };
}
