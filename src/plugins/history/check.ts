import { z } from "zod";
import { ConversationName } from "../../actor/index.ts";
import type { ImportedMessage } from "../../cortex/index.ts";
import { UserError } from "../../platform/index.ts";
import { MAX_LABEL_LENGTH, MAX_TEXT_LENGTH } from "./exports/shape.ts";
import { parseTime } from "./time.ts";

const Message = z.object({
  id: z
    .union([z.string().min(1).max(300), z.int()], "must be a string of 1 to 300 characters")
    .describe("Unique within its conversation"),
  role: z.enum(["user", "assistant"]),
  speaker: z.string().max(MAX_LABEL_LENGTH).nullish(),
  text: z.string().max(MAX_TEXT_LENGTH),
  at: z
    .string()
    .describe("ISO 8601. With no offset it is in the user's time zone, or UTC if that is unknown"),
});

const Heading = z.object({ name: ConversationName, title: z.string().max(MAX_LABEL_LENGTH).nullish() });

export const History = z.object({ conversations: z.array(Heading.extend({ messages: z.array(Message) })) });

// Checked a level at a time, so that the first fault ends the work and can be told by name.
const List = z.custom<unknown[]>(Array.isArray, "must be a list");
const Call = z.object({ conversations: List });
const Conversation = Heading.extend({ messages: List });

export interface CheckedConversation {
  name: string;
  title: string | undefined;
  /** Each id once, and none without text. */
  messages: ImportedMessage[];
  empty: number;
  repeated: number;
}

/** Each costs several rows and queries, all in one transaction. */
const MAX_CONVERSATIONS = 10_000;

export function parseCall(json: string): unknown {
  if (/^\s*(\[|PK)/.test(json)) {
    throw fault(
      "The body",
      "must be an object. An export of ChatGPT or Claude goes to /api/conversations/import/file",
    );
  }
  try {
    return JSON.parse(json);
  } catch (error) {
    throw fault("The body is not JSON", (error as SyntaxError).message);
  }
}

export function checkHistory(body: unknown, timeZone: string): CheckedConversation[] {
  const { conversations } = parse(Call, body, () => "The body");
  if (conversations.length > MAX_CONVERSATIONS) {
    throw fault("The body", `has more than ${MAX_CONVERSATIONS} conversations. Send it in several calls`);
  }
  return conversations.map((conversation, index) => checkConversation(conversation, index, timeZone));
}

function checkConversation(given: unknown, position: number, timeZone: string): CheckedConversation {
  const where = `Conversation ${label(given, "name", `conversations[${position}]`)}`;
  const { name, title, messages } = parse(Conversation, given, () => where);
  const byId = new Map<string, ImportedMessage>();
  let empty = 0;
  for (const [index, raw] of messages.entries()) {
    const here = (): string => `${where}, message ${label(raw, "id", `messages[${index}]`)}`;
    const message = checkMessage(raw, timeZone, here);
    const twin = byId.get(message.id);
    if (message.text.trim() === "") empty += 1;
    else if (!twin) byId.set(message.id, message);
    else if (twin.text !== message.text) throw fault(here(), "id: an earlier, different message has it too");
  }
  const repeated = messages.length - empty - byId.size;
  return { name, title: title?.trim().toWellFormed(), messages: [...byId.values()], empty, repeated };
}

function checkMessage(given: unknown, timeZone: string, where: () => string): ImportedMessage {
  const { id, role, speaker, text, at } = parse(Message, given, where);
  const time = parseTime(at, timeZone);
  if (time === undefined) {
    throw fault(where(), `at: ${quote(at)} is not an ISO 8601 time, such as 2024-03-09T14:30:00Z`);
  }
  return {
    id: String(id).toWellFormed(),
    role,
    speaker: speaker?.trim().toWellFormed() || null,
    text: text.toWellFormed(),
    at: time,
  };
}

function parse<Output>(schema: z.ZodType<Output>, given: unknown, where: () => string): Output {
  const { data, error } = schema.safeParse(given);
  if (!error) return data;
  throw fault(where(), error.issues.map(({ path, message }) => [...path, message].join(": ")).join("; "));
}

function fault(where: string, what: string): UserError {
  return new UserError("invalid", `${where}: ${what}. Nothing was imported.`);
}

function label(given: unknown, key: string, path: string): string {
  const value: unknown = Object(given)[key];
  return typeof value === "string" || typeof value === "number" ? `${quote(String(value))} (${path})` : path;
}

function quote(text: string): string {
  return JSON.stringify(text.slice(0, MAX_LABEL_LENGTH));
}
