// A button has room for 64 bytes, and a client can send any it likes. So it carries a hash of its command, and a
// press counts only if the message was stored with that choice.
import type { InlineKeyboardMarkup } from "grammy/types";
import {
  type Actor,
  findRun,
  findSentPart,
  latestTry,
  readConversation,
  receive,
  stopTurn,
} from "../../actor/index.ts";
import { type Choice, readMessage } from "../../cortex/index.ts";
import { hash } from "../../platform/index.ts";
import type { ChatEvent } from "./events.ts";
import { isTelegramOwner, toTelegramScope } from "./place.ts";

const MAX_BUTTONS = 100;
const MAX_LABEL_LENGTH = 64;
/** What a phone shows side by side without cutting labels short. */
const ROW = { buttons: 3, characters: 30 };

const STALE = "That button no longer works.";

export function buildKeyboard(choices: readonly Choice[]): InlineKeyboardMarkup | undefined {
  const rows: InlineKeyboardMarkup["inline_keyboard"] = [];
  for (const { label, command } of choices.slice(0, MAX_BUTTONS)) {
    const text = label.replace(/\s+/g, " ").trim().slice(0, MAX_LABEL_LENGTH).toWellFormed() || "…";
    const button = { text, callback_data: toCallbackData(command) };
    const row = rows.at(-1) ?? [];
    const width = [...row, button].reduce((sum, each) => sum + each.text.length, 0);
    if (row.length > 0 && row.length < ROW.buttons && width <= ROW.characters) row.push(button);
    else rows.push([button]);
  }
  return rows.length > 0 ? { inline_keyboard: rows } : undefined;
}

/** Returns what to show the person who pressed, if it came to nothing. */
export function press(actor: Actor, room: string, event: ChatEvent & { kind: "press" }): string | undefined {
  const { db } = actor;
  const { sender, handle, data, query } = event;
  if (!isTelegramOwner(actor, sender.id)) return "Only my owner can use these buttons.";
  const shown = findSentPart(db, handle);
  const first = shown && findRun(db, shown.slot);
  const run = first && latestTry(actor, first);
  if (run && data === toCallbackData(`/stop ${run.id}`)) {
    stopTurn(actor, run.id);
    return undefined;
  }
  const message = shown?.message ? readMessage(db, shown.message) : undefined;
  const choice = message?.choices?.find(({ command }) => toCallbackData(command) === data);
  if (!message || !choice) return STALE;
  const question = { id: `press-${query}`, text: choice.command, scope: toTelegramScope(room) };
  receive(actor, readConversation(db, message.conversation), question);
  return undefined;
}

function toCallbackData(command: string): string {
  return hash("button", command).slice(0, 32);
}
