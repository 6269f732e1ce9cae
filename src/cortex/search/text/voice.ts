import { acknowledgementIn } from "./acknowledgement.ts";

/** Whether the user stated something or merely asked, the assistant spoke, or either only said "Got it". */
export const VOICES = ["statement", "question", "reply", "acknowledgement"] as const;
export type Voice = (typeof VOICES)[number];

/** A longer question nearly always tells something too. */
const MAX_QUESTION_LENGTH = 160;
const SECOND_SENTENCE = /[.!]\s+\S|[。！\n]./u;
const OPENS_AS_QUESTION =
  /^(?:(?:what|where|who|how)s?|which|why|(?:when )?(?:do you|do i|does|did|is|are|was|were|can|could))\b/i;
/** "Can you note that I moved?" is a statement in all but form. */
const TELLS = /\b(?:remember|note|know|mention|tell you) that\b/i;

export function classifyVoice({ role, text }: { role: string; text: string }): Voice {
  if (acknowledgementIn({ role, text })) return "acknowledgement";
  if (role !== "user") return "reply";
  if (text.length > MAX_QUESTION_LENGTH || SECOND_SENTENCE.test(text) || TELLS.test(text)) return "statement";
  const opens = OPENS_AS_QUESTION.test(text);
  const asks = /[?？؟]\s*$/.test(text) ? opens || !/[,，،]/.test(text) : opens && !/[.!,:]/.test(text);
  return asks ? "question" : "statement";
}
