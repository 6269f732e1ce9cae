// What the owner wrote themselves is trusted in any turn. What they forward or quote is not.

import type { Message } from "../../cortex/messages/messages.ts";
import type { Database } from "../../platform/db/database.ts";
import { findRun, type Run } from "./runs.ts";

export const FORWARDED = "[Forwarded]";
const QUOTATION = "\n\n[In reply to ";

/** The quotation comes last, so that a command or mention stays the message's first word. */
export function withQuotation(text: string, from: string, quoted: string): string {
  return `${text}${QUOTATION}${from}: ${JSON.stringify(quoted)}]`.trim();
}

/** `ownWords`, for a caller that does not have the message's run. */
export function readOwnWords(
  db: Database,
  message: Pick<Message, "role" | "text" | "untrusted" | "run">,
): string {
  return ownWords(message, message.untrusted && message.run ? findRun(db, message.run) : undefined);
}

/** The part of a message that is the owner's own. Empty if there is none. */
export function ownWords(
  { role, text, untrusted }: Pick<Message, "role" | "text" | "untrusted">,
  run: Run | undefined,
): string {
  const { guest, spoken } = run?.setup ?? {};
  if (role !== "user" || guest !== undefined) return "";
  if (!untrusted) return text;
  const own = text.slice(0, Math.max(0, text.indexOf(QUOTATION)));
  return spoken || own.includes(FORWARDED) ? "" : own;
}
