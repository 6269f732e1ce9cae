// What every protocol does to make a transcript acceptable, whichever model wrote it.
import { hash } from "../../../platform/hash.ts";
import { parseArguments, type ToolCall, type UserEntry } from "../../transcript.ts";
import { canSee, type Dialect } from "./dialect.ts";
import type { Quirks } from "./quirks.ts";

/** Several providers refuse empty content. */
const NOTHING = "(empty)";

/** Stands in for the user, where a history begins with the assistant's words and may not. */
export const OPENING_LINE = "[The conversation begins]";

/** Half of a surrogate pair, which cutting a text can leave, makes strict servers refuse the whole body. */
export function toWireText(text: string): string {
  return text.trim() ? text.toWellFormed() : NOTHING;
}

/** A message's text, which tells the model of any images that it is not sent. */
export function withUnseenImages({ text, media = [] }: UserEntry, dialect: Dialect): string {
  const missing = media
    .filter((image) => !canSee(dialect, image))
    .map(({ name }) => `\n[You cannot see the attachment ${name}. Do not guess what is in it.]`);
  return toWireText(text + missing.join(""));
}

/** Providers refuse a history that holds broken JSON or names. The call's result says what was broken. */
export function toWireCall(call: ToolCall, quirks: Quirks): Pick<ToolCall, "id" | "name" | "arguments"> {
  return {
    id: toWireId(call.id, quirks),
    name: call.name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed",
    arguments: parseArguments(call) ? call.arguments : "{}",
  };
}

export function toWireId(id: string, { callId }: Quirks): string {
  return !callId || callId.test(id) ? id : `call_${hash("call", id).slice(0, 24)}`;
}
