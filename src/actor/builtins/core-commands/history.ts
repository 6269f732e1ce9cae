import { foldConversation } from "../../../agent/context/compaction.ts";
import { readMessage } from "../../../cortex/messages/messages.ts";
import { formatCount } from "../../../cortex/recall/lines.ts";
import { UserError } from "../../../platform/errors.ts";
import { buildMemoryView } from "../../audience/memory-view.ts";
import { openConversation, UNTITLED, updateTurnOptions } from "../../conversations/conversations.ts";
import { saveSummary } from "../../conversations/summaries.ts";
import { findChannel } from "../../interfaces/channel.ts";
import type { Command } from "../../interfaces/command.ts";
import { resolveModel } from "../../models/models.ts";
import { readHistory } from "../../prompt/history.ts";
import { requireRun } from "../../runs/runs.ts";
import { othersHere, stopEach } from "./running.ts";
import { agentHere } from "./selection.ts";

export const newCommand: Command = {
  name: "new",
  summary: "Start afresh here. What was said stays in the transcript and in memory",
  access: "owner",
  scope: "chat",
  run(context) {
    const { actor, conversation, asked } = context;
    const beside = findChannel(actor, conversation)?.siblingAddresses?.(actor, conversation) ?? [];
    const keys = [conversation, ...beside].map(
      (address) => openConversation(actor.db, address, UNTITLED).key,
    );
    const running = othersHere(context).filter((run) => !run.waiting && keys.includes(run.conversation));
    stopEach(actor, running);
    const since = Math.max(asked.seq, ...running.map(({ id }) => requireRun(actor.db, id).reply ?? 0));
    for (const key of keys) updateTurnOptions(actor.db, key, { since });
    return "This is a fresh start. I still have my memory of what we said.";
  },
};

export const compactCommand: Command = {
  name: "compact",
  summary: "Have the conversation so far summarised, to leave the model more room",
  access: "owner",
  scope: "chat",
  async run(context) {
    const { actor, conversation, run, asked } = context;
    const { db } = actor;
    const view = buildMemoryView(actor, conversation, run.scope, agentHere(context));
    const { model, windowTokens: tokens } = resolveModel(actor, { cheap: true, cause: "compaction" });
    const { summary, ...history } = readHistory(db, view, conversation, asked, { tokens });
    const earlier = history.earlier.filter(({ entries }) => entries.length > 0);
    if (earlier.length === 0) return "There is nothing new to summarise.";

    const window = { tokens, summary, earlier };
    const save: Parameters<typeof foldConversation>[0]["save"] = ({ text, untrusted = false }, through) => {
      if (earlier.some(({ seq }) => readMessage(db, seq).text === ""))
        throw new UserError("conflict", "Something was forgotten while I summarised. Please try again.");
      saveSummary(db, { conversation: conversation.key, scope: run.scope, through, text, untrusted });
    };
    await foldConversation({ model, window, save, signal: new AbortController().signal }, 0, false);
    if (window.earlier.length > 0)
      throw new UserError("unavailable", "The model wrote no summary, so the conversation is as it was.");
    return `Summarised ${formatCount(earlier.length, "message")}.`;
  },
};
