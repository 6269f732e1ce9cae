import { applyConfig, type Command, commandUsageError, currentConfig, getConfig } from "../../actor/index.ts";
import { REPLIES, requireSpeaking, voiceSection } from "./settings.ts";

const MODES = {
  auto: { label: "Speak when I speak", said: "I speak my replies to voice messages." },
  always: { label: "Always speak", said: "I speak all my replies." },
  never: { label: "Never speak", said: "I reply in text only." },
};
const SYNONYMS = new Map([
  ["on", "always"],
  ["off", "never"],
]);

export const voiceCommand: Command = {
  name: "voice",
  usage: `[${REPLIES.join("|")}]`,
  summary: "When replies are spoken",
  access: "private",
  run({ actor }, words) {
    requireSpeaking(actor.env);
    const typed = words.toLowerCase();
    const before = getConfig(actor, voiceSection);
    const replies = typed ? REPLIES.find((mode) => mode === (SYNONYMS.get(typed) ?? typed)) : before.replies;
    if (!replies) throw commandUsageError(voiceCommand);
    if (replies !== before.replies) {
      const document = { ...currentConfig(actor).document, voice: { ...before, replies } };
      applyConfig(actor, document, { author: "command" });
    }
    const others = REPLIES.filter((mode) => mode !== replies);
    return {
      text: MODES[replies].said,
      choices: others.map((mode) => ({ label: MODES[mode].label, command: `/voice ${mode}` })),
    };
  },
};
