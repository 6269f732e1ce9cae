// Matrix has no buttons. An agent adds reactions to its own message, and a person picks one by clicking it.
import type { Choice } from "../../../cortex/index.ts";

export const STOP = "🛑";

const MEANINGFUL = [
  { key: "♾️", command: /^\/approve .*always$/ },
  { key: "✅", command: /^\/approve\b/ },
  { key: "❌", command: /^\/deny\b/ },
  { key: "↩️", command: /^\/undo\b/ },
  { key: STOP, command: /^\/stop\b/ },
];
const NUMBERS = ["1️⃣", "2️⃣", "3️⃣", "4️⃣", "5️⃣", "6️⃣", "7️⃣", "8️⃣", "9️⃣", "🔟"];
const MAX_LABEL_LENGTH = 80;

/** The first ten choices, each with its reaction. They are numbered unless every one has a sign of its own. */
export function toButtons(choices: readonly Choice[]): (Choice & { key: string })[] {
  const signs = choices.map(({ command }) => MEANINGFUL.find((sign) => sign.command.test(command))?.key);
  const keys = new Set(signs.filter(Boolean)).size === choices.length ? signs : NUMBERS;
  return choices.flatMap((choice, position) => (keys[position] ? { ...choice, key: keys[position] } : []));
}

export function formatLegend(choices: readonly Choice[]): string {
  return toButtons(choices)
    .map(({ key, label }) => `${key} ${label.replace(/\s+/g, " ").slice(0, MAX_LABEL_LENGTH)}`)
    .join("\n");
}

/** Clients add or drop the selector that asks for an emoji's coloured form. */
export function isSameKey(a: string, b: string): boolean {
  return a.replaceAll("\ufe0f", "") === b.replaceAll("\ufe0f", "");
}
