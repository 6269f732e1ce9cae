// What the model is given for a turn: tools, system prompt, history, this turn's context, and the question, in that
// order. Only the last two differ from one turn to the next, so a provider's cache serves the rest.
import { isSmallModel } from "../../agent/context/small-model.ts";
import { type ContextWindow, isTainted } from "../../agent/context/window.ts";
import type { UserEntry } from "../../agent/transcript.ts";
import type { RecalledMemory } from "../../cortex/memory/attest.ts";
import { type Message, messagesBefore, readMessage } from "../../cortex/messages/messages.ts";
import { composeRecall } from "../../cortex/recall/compose.ts";
import { citedMessages, localDay } from "../../cortex/recall/lines.ts";
import type { SearchQuery } from "../../cortex/search/match.ts";
import { localTime } from "../account/profile.ts";
import { findVisibleTurn } from "../audience/parent-turns.ts";
import type { TurnContext, TurnExtras } from "../interfaces/tool.ts";
import { readOwnWords } from "../runs/own-words.ts";
import { earlierTries } from "../runs/runs.ts";
import { withAttachments } from "../workspace/attachments.ts";
import { getSpeakerName, readHistory, toUserEntry, withSpeaker } from "./history.ts";
import { inUsersVoice, systemPrompt } from "./instructions.ts";

const ATTACHMENT_SHARE = 0.3;
/** A small model reads the context afresh in every turn, and slowly. */
const SMALL_MODEL_SHARE = 0.4;
const TYPED_LINES = 100;

const RECALLED = "From memory and earlier chats, perhaps of use. Newer words count over older ones:";
const LATELY = "Lately, in other chats:";

/**
 * The first half of building a window: the question and the history. A turn that is isolated or calls no model gets no
 * history.
 */
export function openWindow(context: TurnContext, asked: Message): ContextWindow {
  const { actor, agent, view, windowTokens: tokens } = context;
  const { sees, callsOnly, isolated } = context.conversation.setup ?? {};
  const bare = { tokens, system: "", context: undefined, question: toUserEntry(asked) };
  if (callsOnly || isolated) return { ...bare, summary: undefined, earlier: [], untrusted: false };
  const { conversation, run } = findVisibleTurn(context);
  const before = { scope: run.scope, seq: sees?.before ?? asked.seq, at: asked.at };
  const { due, ...history } = readHistory(actor.db, view, conversation, before, {
    tokens,
    reader: getSpeakerName(agent),
    replaces: run.setup?.replaces,
  });
  // A team's member is shown the team's conversation, which is the team's to compact.
  return { ...bare, ...history, due: sees ? undefined : due, untrusted: false };
}

/** An isolated turn gets only its instructions and the date. Even the local time would reveal the user's time zone. */
export function isolatedWindow(opened: ContextWindow, { instructions = "" }: TurnExtras): ContextWindow {
  return { ...opened, system: instructions, context: asContext(`It is ${localDay(Date.now())}.`) };
}

/** Adds the system prompt and the turn's context. Recall leaves out what the window's history holds by now. */
export function fillWindow(
  context: TurnContext,
  opened: ContextWindow,
  asked: Message,
  { query, extras }: { query: Omit<SearchQuery, "limit">; extras: TurnExtras },
): { window: ContextWindow; recalled: RecalledMemory[] } {
  const { actor, view } = context;
  const { recentUserLines = [] } = extras;
  const { sees, guest } = context.conversation.setup ?? {};
  // Recall must not bring back the answer that this turn is replacing, either.
  const replaced = earlierTries(actor.db, context.run).flatMap(({ reply }) => reply ?? []);
  const from = Math.min(opened.earlier[0]?.seq ?? sees?.before ?? asked.seq, ...replaced);
  const except = { conversation: findVisibleTurn(context).conversation.key, from };
  const isSmall = isSmallModel(opened.tokens);
  const question = withAttachments(
    context,
    { ...opened.question, text: withSpeaker(asked) },
    asked.attachments ?? [],
    opened.tokens * ATTACHMENT_SHARE,
  );
  const memory = composeRecall(
    actor.db,
    view,
    { ...query, except },
    isSmall ? opened.tokens * SMALL_MODEL_SHARE : opened.tokens,
    {
      quoted: recentUserLines.flatMap(citedMessages),
      // In a shared conversation most of what there is to recall is the guests' words.
      ...(context.private &&
        !isTainted({ ...opened, question, untrusted: extras.untrusted === true }, []) && {
          trustedPart: (seq) => readOwnWords(actor.db, readMessage(actor.db, seq)),
        }),
    },
  );

  const told = [...memory.profile.entries.map(({ line }) => line), ...memory.recalled, ...recentUserLines];
  const isOwnerInRoom = guest === undefined && !context.private && asked.role === "user";
  const notes = [
    `It is ${localTime(query.now, query.timeZone)}.${query.timeZone || isSmall ? "" : " The user's time zone is not known."}`,
    ...(isSmall
      ? [inUsersVoice(context, told)]
      : [listed(RECALLED, memory.recalled), listed(LATELY, recentUserLines)]),
    extras.context,
    guest !== undefined &&
      "The next message is not from your owner, but from a guest whom they let talk to you.",
    isOwnerInRoom && "The next message is from your owner.",
    context.run.setup?.spoken && "The next message was spoken, and may have been misheard.",
  ];
  const untrusted = memory.untrusted || extras.untrusted === true;
  const window = {
    ...opened,
    system: systemPrompt(context, extras.instructions ?? "", memory.profile),
    context: { ...asContext(notes.filter(Boolean).join("\n")), untrusted },
    question,
    untrusted,
  };
  return { window, recalled: memory.recalledMemories };
}

/** What the user has lately typed in the conversation, summarised or not. In a shared one, what anyone has. */
export function readTyped(context: TurnContext, asked: Message): string[] {
  const before = context.conversation.setup?.sees?.before ?? asked.seq;
  const page = { conversation: findVisibleTurn(context).conversation.key, before, limit: TYPED_LINES };
  const { db } = context.actor;
  return [...messagesBefore(db, context.view, page).lines, asked].map((line) => {
    if (line.role === "user") return context.private ? readOwnWords(db, line) : line.text;
    return line.role === "trigger" && !line.untrusted ? line.text : "";
  });
}

function listed(heading: string, lines: readonly string[]): string {
  return lines.length > 0 ? [heading, ...lines].join("\n") : "";
}

/** Escapes the closing tag, so that quoted text cannot pass for the user's own words. */
function asContext(notes: string): UserEntry {
  return { role: "user", text: `<context>\n${notes.replace(/<(?=\s*\/\s*context)/gi, "‹")}\n</context>` };
}
