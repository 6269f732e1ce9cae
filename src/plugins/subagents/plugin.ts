import { reviseConversation } from "../../actor/conversations.ts";
import type { Forgetter } from "../../actor/forget.ts";
import type { Equipment, Plugin, TurnContext } from "../../actor/plugin.ts";
import { dropSteps } from "../../actor/steps.ts";
import { RESULTS } from "../../actor/workspace/paths.ts";
import { dropFile, filesIn } from "../../actor/workspace/store.ts";
import type { Database } from "../../cortex/database.ts";
import { eraseMessage, messagesBefore } from "../../cortex/messages.ts";
import { OWNER } from "../../cortex/scope.ts";
import { equipDelegation } from "./delegate.ts";
import { helperChannel, helpersOf } from "./helpers.ts";
import { spawn } from "./spawn.ts";

const BRIEF =
  "You are doing one part of a job for another agent, which sees only your final answer. Nobody can answer questions.";
const ONE_OF_MANY =
  "The other members of your team may have the same message. Act only within your own role.";

/** Helpers retell their parent's message in other words, so they go when it does. */
const forgetter: Forgetter = {
  tables: [],
  find: ({ db }, { replies }, found) =>
    [...new Set([...replies, ...found.flatMap(({ run }) => run ?? [])])].map((run) => ({
      erase: () => eraseHelpers(db, run),
    })),
};

export const subagents: Plugin = {
  tools: [spawn],
  channels: [helperChannel],
  forgetters: [forgetter],
  equip,
};

function equip(context: TurnContext): Equipment | undefined {
  const { channel, setup } = context.conversation;
  const delegation = equipDelegation(context);
  if (channel !== helperChannel.name) return delegation;
  const instructions = [BRIEF, setup?.sees && ONE_OF_MANY, delegation?.instructions];
  return { ...delegation, instructions: instructions.filter(Boolean).join("\n") };
}

function eraseHelpers(db: Database, parent: string): void {
  for (const { key } of helpersOf(db, parent)) {
    const page = { conversation: key, before: Number.MAX_SAFE_INTEGER, limit: 2 };
    for (const { seq, run } of messagesBefore(db, OWNER, page).lines) {
      eraseMessage(db, seq);
      if (!run) continue;
      dropSteps(db, run);
      for (const file of filesIn(db, RESULTS)) if (file.run === run) dropFile(db, file);
      eraseHelpers(db, run);
    }
    reviseConversation(db, key, { title: "Untitled" });
  }
}
