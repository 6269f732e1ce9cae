// Chat apps ask their model for titles, tags, follow-ups and search queries. The protocol does not mark such a request,
// so it is told by its wording. In doubt it counts as the user's own, since a swallowed message is not remembered.
import { type CompletionRequest, type ParsedRequest, parseRequest } from "./request.ts";

/** A prompt says what it wants at one of its ends. */
const EDGE_LENGTH = 500;
/** A task that follows the chat's own messages is one short instruction. */
const MAX_APPENDED_LENGTH = 400;

/** Prompts that say nothing of a conversation, or ask for something that a user might as well. */
const KNOWN_OPENINGS = [
  // Open WebUI: an emoji for a call, and the choice of a tool by prompt.
  /^Your task is to reflect the speaker's likely facial expression/,
  /^Available Tools: .*Your task is to choose and return the correct tool/s,
  // Jan.
  /^Summarize in a \d+-word Title\b/,
  // Cherry Studio and Perplexica: a search query.
  /^You are an AI question rephraser\b/,
  // NextChat: a summary for its own history, and its title in Chinese.
  /^Summarize the discussion briefly in \d+ words or less to use as a prompt/,
  /^使用四到五个字直接返回这句话的简要主题/,
];

const TITLE =
  /\btitles?\b|\bname (this|the) (chat|conversation|thread)|\b(chat|conversation|thread) a name\b|标题|標題/i;
const EXTRAS =
  /\btags\b|\bfollow[- ]up(s| questions| prompts| suggestions)\b|\b(suggested|next) (questions|replies)\b|\bsearch quer(y|ies)\b|\bstandalone question\b|\bautocomplet|\bimage generation\b|标签|追问/i;
/** The chat at hand, and not chats as a subject or one that the user had elsewhere. */
const THE_CHAT =
  /\b(this|the|our|a|above|following|below|given|user's) (chat|conversation|thread|dialog(ue)?)\b(?! (I|we|app|bot|room|with (my|a|his|her))\b)|\b(chat|conversation|thread) (history|titles?)\b|对话|会话|對話/i;
/** Demands on the output's format that only a program would make. */
const BARE_OUTPUT =
  /\b(only|just) (return|output|give|provide|respond|reply|the title)|\b(return|output|respond with|reply with) only\b|\btitle only\b|\bnothing else\b|\b(no|without|not use)( \S+){0,3} (punctuation|quot)|\bJSON\b|不要.{0,12}标点|不需要.{0,4}标点|字以?内/i;
/** A standing instruction, such as "Start every answer with a title". */
const STANDING =
  /\b(each|every|your|all) (answer|reply|replies|response|message)|\b(start|begin|end) (with|each|every)\b/i;

const SPEAKER =
  /^[ \t"]{0,4}[[<|*]{0,2}(user|human|assistant|ai)(?:[\]|*]{0,2}:|>)|"role": ?"(user|assistant)"/im;
const HEADING = /^(#+ )?(here(?:'s| is) the )?(conversation|chat history|transcript):[ \t]*$/im;

/** Some apps add their task to the chat as a last system message. It is then read as the question. */
export function withTaskAsQuestion(request: CompletionRequest): CompletionRequest {
  const [previous, last] = request.messages.slice(-2);
  if (previous?.role !== "assistant" || last?.role !== "system") return request;
  const asking = { ...request, messages: request.messages.with(-1, { ...last, role: "user" }) };
  return isClientTask(parseRequest(asking)) ? asking : request;
}

export function isClientTask(asked: ParsedRequest): boolean {
  const { history, question, instructions, attached, rounds, rules } = asked;
  // Some clients get their title as a forced call. One that merely offers tools is chatting.
  if (rounds.length > 0 || attached.length > 0 || (rules.tools.length > 0 && !rules.mustCall)) return false;
  const isKnown = (text: string): boolean => KNOWN_OPENINGS.some((opening) => opening.test(text.trimStart()));
  if (isKnown(question) || isKnown(instructions)) return true;
  if (history.some(({ role }) => role === "assistant")) {
    return (
      question.length <= MAX_APPENDED_LENGTH && asksAboutChat(question, TITLE) && BARE_OUTPUT.test(question)
    );
  }

  const system = STANDING.test(instructions.slice(0, EDGE_LENGTH)) ? "" : instructions.slice(0, EDGE_LENGTH);
  if (asksAboutChat(system, TITLE) && (rules.json || BARE_OUTPUT.test(system))) return true;
  const quote = findQuote(question);
  if (!quote) return false;
  return [system, quote.before.slice(0, EDGE_LENGTH), quote.after.slice(-EDGE_LENGTH)].some(
    (text) =>
      asksAboutChat(text, TITLE) ||
      asksAboutChat(text, EXTRAS) ||
      (quote.isHistory && !STANDING.test(text) && (TITLE.test(text) || EXTRAS.test(text))),
  );
}

function asksAboutChat(text: string, wanted: RegExp): boolean {
  return text.split(/[.!?]\s|[。\n]/).some((sentence) => wanted.test(sentence) && THE_CHAT.test(sentence));
}

/** The words around a transcript that a prompt quotes. */
function findQuote(prompt: string): { before: string; after: string; isHistory: boolean } | undefined {
  const tag = /<(chat_history|conversation|transcript|messages)>/i.exec(prompt);
  const end = tag ? prompt.lastIndexOf(`</${tag[1]}>`) : -1;
  if (tag && end > tag.index)
    return {
      before: prompt.slice(0, tag.index),
      after: prompt.slice(end),
      isHistory: tag[1] === "chat_history",
    };
  const starts = [SPEAKER, HEADING].map((marker) => prompt.search(marker)).filter((start) => start >= 0);
  if (starts.length === 0) return undefined;
  const start = Math.min(...starts);
  const lastParagraph = prompt.lastIndexOf("\n\n");
  return {
    before: prompt.slice(0, start),
    after: lastParagraph > start ? prompt.slice(lastParagraph) : "",
    isHistory: false,
  };
}
