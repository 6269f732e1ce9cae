// How a text becomes the content of Matrix events.
import { Buffer } from "node:buffer";
import { type FilePart, type MessagePart, splitMarkdown } from "../actor/index.ts";
import { INTERIM } from "./events.ts";
import { MAX_CONTENT_BYTES } from "./wire.ts";

/** In bytes of JSON. The rest of an event is kept for a legend of choices, and for an edit's fallback. */
const PLAIN_BYTES = 35_000;
/** Lower, since Markdown is sent twice: as plain text, and as HTML, which is longer. */
const MARKDOWN_BYTES = 14_000;
const FALLBACK_LENGTH = 1000;

const MARKUP = /[*`#<>&|~\\[]|\b_|^ {0,3}(?:[-+]|\d+[.)])\s|^(?:--|==| {4}|\t)/m;

/** Each of these can make an address out of text that does not look like one. */
const LINK_RULES = ["link", "autolink", "reference", "entity", "escape"];

/** Marks a message that is still being written, for clients and bots that care. */
const DRAFT = "dormouse.draft";

type OutgoingText = Pick<MessagePart, "text" | "kind" | "defused">;

/** Parts that each fit an event, encrypted and as an edit too. */
export function splitMessage(text: string): string[] {
  return splitMarkdown(text, MARKUP.test(text) ? MARKDOWN_BYTES : PLAIN_BYTES, bytesInJson);
}

export function messageContent(said: OutgoingText, relation: object): Promise<object> {
  return fitting(said, (content) => ({ ...content, ...relation }));
}

export function editContent(said: OutgoingText, original: string): Promise<object> {
  const { text, kind } = said;
  const fallback = text.length > FALLBACK_LENGTH ? `${text.slice(0, FALLBACK_LENGTH)}…` : text;
  return fitting(said, (content) => ({
    ...plainContent({ kind, text: `* ${fallback}` }),
    "m.new_content": content,
    "m.relates_to": {
      rel_type: "m.replace",
      event_id: original,
      ...(kind === "draft" && { [INTERIM]: true }),
    },
  }));
}

/** Clients without threads show such a message as a reply to `latest`. */
export function inThread(thread: string | null, latest = thread): object {
  if (!thread) return {};
  const fallback = { is_falling_back: true, "m.in_reply_to": { event_id: latest } };
  return { "m.relates_to": { rel_type: "m.thread", event_id: thread, ...fallback } };
}

export function fileContent({ name, type, bytes, speech }: Omit<FilePart, "id" | "question">): object {
  const info = { mimetype: type, size: bytes.length };
  const named = { body: name, filename: name, "m.mentions": {} };
  if (!speech) return { msgtype: type.startsWith("image/") ? "m.image" : "m.file", ...named, info };
  const duration = Math.round(speech.seconds * 1000);
  // Clients take what is marked as a voice message to be Ogg Opus.
  const marks = type === "audio/ogg" && {
    "org.matrix.msc3245.voice": {},
    "org.matrix.msc1767.audio": { duration, waveform: [] },
  };
  return { msgtype: "m.audio", ...named, info: { ...info, duration }, ...marks };
}

/** With HTML if the text has any Markdown and that fits too. Raw HTML is escaped, and no image is loaded. */
async function fitting(said: OutgoingText, wrap: (content: object) => object): Promise<object> {
  const plain = plainContent(said);
  if (!MARKUP.test(said.text)) return wrap(plain);
  const { default: markdownIt } = await import("markdown-it");
  const html = markdownIt({ breaks: true })
    .disable(["image", ...(said.defused ? LINK_RULES : [])])
    .render(said.text.toWellFormed());
  const rich = wrap({ ...plain, format: "org.matrix.custom.html", formatted_body: html.trim() });
  return Buffer.byteLength(JSON.stringify(rich)) <= MAX_CONTENT_BYTES ? rich : wrap(plain);
}

function plainContent({ text, kind }: OutgoingText): object {
  return {
    msgtype: kind === "note" ? "m.notice" : "m.text",
    body: text.toWellFormed(),
    // Its presence tells clients not to look for names in the text, so the model cannot ping anyone.
    "m.mentions": {},
    ...(kind === "draft" && { [DRAFT]: true }),
  };
}

function bytesInJson(character: string): number {
  if (character >= "\x80") return Buffer.byteLength(character);
  return character < " " || character === '"' || character === "\\"
    ? JSON.stringify(character).length - 2
    : 1;
}
