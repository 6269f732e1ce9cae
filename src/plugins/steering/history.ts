import type { Command } from "../../actor/interfaces/command.ts";
import { openConversation, reviseSetup, UNTITLED } from "../../actor/conversations/conversations.ts";
import { readHistory } from "../../actor/prompt/history.ts";
import { modelOf } from "../../actor/models/models.ts";
import { requireRun } from "../../actor/runs/runs.ts";
import { saveSummary } from "../../actor/conversations/summaries.ts";
import { viewOf } from "../../actor/audience/memory-view.ts";
import { foldConversation } from "../../agent/context/compaction.ts";
import { counted } from "../../cortex/recall/lines.ts";
import { readMessage } from "../../cortex/messages/messages.ts";
import { Refusal } from "../../platform/errors.ts";
import { agentHere } from "./choosing.ts";
import { othersHere, stopEach } from "./stopping.ts";
import { findChannel } from "../../actor/interfaces/channel.ts";

export const fresh: Command = {
  name: "new",
  summary: "Start afresh here. What was said stays in the transcript and in memory",
  access: "owner",
  run(context) {
    const { actor, conversation, asked } = context;
    const beside = findChannel(actor, conversation)?.alongside?.(actor, conversation) ?? [];
    const keys = [conversation, ...beside].map(
      (address) => openConversation(actor.db, address, UNTITLED).key,
    );
    const running = othersHere(context).filter((run) => !run.waiting && keys.includes(run.conversation));
    stopEach(actor, running);
    const since = Math.max(asked.seq, ...running.map(({ id }) => requireRun(actor.db, id).reply ?? 0));
    for (const key of keys) reviseSetup(actor.db, key, { since });
    return "This is a fresh start. I still have my memory of what we said.";
  },
};

export const compact: Command = {
  name: "compact",
  summary: "Have the conversation so far summarised, to leave the model more room",
  access: "owner",
  async run(context) {
    const { actor, conversation, run, asked } = context;
    const { db } = actor;
    const view = viewOf(actor, conversation, run.scope, agentHere(context));
    const { model, windowTokens: tokens } = modelOf(actor, { cheap: true, cause: "compaction" });
    const { summary, ...history } = readHistory(db, view, conversation, asked, { tokens });
    const earlier = history.earlier.filter(({ entries }) => entries.length > 0);
    if (earlier.length === 0) return "There is nothing new to summarise.";

    const window = { tokens, summary, earlier };
    const save: Parameters<typeof foldConversation>[0]["save"] = ({ text, untrusted = false }, through) => {
      if (earlier.some(({ seq }) => readMessage(db, seq).text === ""))
        throw new Refusal("conflict", "Something was forgotten while I summarised. Please try again.");
      saveSummary(db, { conversation: conversation.key, scope: run.scope, through, text, untrusted });
    };
    await foldConversation({ model, window, save, signal: new AbortController().signal }, 0, false);
    if (window.earlier.length > 0)
      throw new Refusal("unavailable", "The model wrote no summary, so the conversation is as it was.");
    return `Summarised ${counted(earlier.length, "message")}.`;
  },
};
