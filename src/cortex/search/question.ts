import type { SearchQuery } from "./match.ts";
import { datesIn, type Period } from "./text/dates.ts";
import { queryForms, type WordForms } from "./text/word-forms.ts";
import { foldText, keywords, significantTerms } from "./text/words.ts";

/** What a query asks for. */
export interface ParsedQuery {
  terms: string[];
  /** Of some of the terms. */
  forms: Map<string, WordForms>;
  periods: Period[];
  /** It names a time and nothing else, as in "what did we talk about yesterday?". */
  onlyDates: boolean;
  /** It asks what the assistant said, as in "which hotel did you recommend?". */
  aboutReplies: boolean;
}

/** In a longer text only the words at the start and end are looked up, since that is where people put their request. */
const MAX_TERMS = 64;
const MAX_CHARACTERS = 4000;
const TALKING =
  /\b(?:talk|discuss|chat|happen|mention|conversation|sa(?:y|id)|tell|told|spoke)(?:ted|ed|ing|s)?\b|[聊谈說说話话]|говорил\p{L}*/gu;
const ABOUT_REPLIES =
  /\b(?:did you|you(?: had| have|'ve)? (?:said|told|gave|wrote|made|[a-z]{3,}ed)|your (?:answer|advice|reply|suggestion|recommendation)s?)\b/;

export function parseQuery({ text, now, timeZone }: SearchQuery): ParsedQuery {
  const written =
    text.length > MAX_CHARACTERS
      ? `${text.slice(0, MAX_CHARACTERS / 2)} ${text.slice(-MAX_CHARACTERS / 2)}`
      : text;
  const whole = foldText(written);
  const { periods, rest, spelledOut } = datesIn(whole, now, timeZone);
  const topic = periods.length > 0 ? significantTerms(rest.replace(TALKING, " ")) : keywords(whole);
  // "15 March" may be when it was said or what was said. "Yesterday" meant another day then.
  const terms = [...new Set([...topic, ...significantTerms(spelledOut)])];
  return {
    terms: terms.length > MAX_TERMS ? terms.toSpliced(MAX_TERMS / 2, terms.length - MAX_TERMS) : terms,
    forms: queryForms(written),
    periods,
    onlyDates: topic.length === 0,
    aboutReplies: ABOUT_REPLIES.test(whole),
  };
}
