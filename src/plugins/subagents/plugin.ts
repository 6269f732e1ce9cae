import {
  type Actor,
  type Conversation,
  dropFile,
  dropSteps,
  type Eraser,
  filesIn,
  openRuns,
  type Plugin,
  RESULTS_FOLDER,
  readConversation,
  readPassedTo,
  stopTurn,
  type TurnContext,
  type TurnExtras,
  UNTITLED,
  updateConversation,
} from "../../actor/index.ts";
import { eraseMessage, messagesBefore, OWNER_VIEW } from "../../cortex/index.ts";
import { prepareDelegation } from "./delegate.ts";
import { helperRuns, listHelpers } from "./helpers.ts";
import { spawn } from "./spawn.ts";

const BRIEF =
  "You are doing one part of a job for another agent, which sees only your final answer. Nobody can answer questions.";
const ONE_OF_MANY =
  "The other members of your team may have the same message. Act only within your own role.";

/** Sub-agents paraphrase their parent's message, so they are erased with it. So is a later run that was given it. */
const helperEraser: Eraser = {
  find: (actor, { replies }, found) =>
    [...new Set([...replies, ...found.flatMap(({ run }) => run ?? [])])].map((run) => ({
      erase: () => eraseHelpers(actor, run),
    })),
};

export const subagents: Plugin = {
  name: "subagents",
  tools: [spawn],
  runKinds: [helperRuns],
  data: { erasers: [helperEraser] },
  on: { prepareTurn: prepareHelperTurn },
};

function prepareHelperTurn(context: TurnContext): TurnExtras | undefined {
  const { channel, setup } = context.conversation;
  const delegation = prepareDelegation(context);
  if (channel !== helperRuns.name) return delegation;
  const instructions = [BRIEF, setup?.sees && ONE_OF_MANY, delegation?.instructions];
  return { ...delegation, instructions: instructions.filter(Boolean).join("\n") };
}

function eraseHelpers(actor: Actor, parent: string): void {
  const { db } = actor;
  for (const helper of listHelpers(db, parent)) eraseHelper(actor, helper);
  for (const later of readPassedTo(db, parent)) {
    const place = readConversation(db, later.conversation);
    if (place.channel === helperRuns.name) eraseHelper(actor, place);
    else eraseHelpers(actor, later.id);
  }
}

function eraseHelper(actor: Actor, { key, setup }: Conversation): void {
  const { db } = actor;
  // First, so that what it leaves as it stops goes too.
  for (const { id } of openRuns(db, key)) stopTurn(actor, id);
  const page = { conversation: key, before: Number.MAX_SAFE_INTEGER, limit: 2 };
  for (const { seq, run } of messagesBefore(db, OWNER_VIEW, page).lines) {
    eraseMessage(db, seq);
    if (!run) continue;
    dropSteps(db, run);
    for (const file of filesIn(db, RESULTS_FOLDER)) if (file.run === run) dropFile(db, file);
    eraseHelpers(actor, run);
  }
  updateConversation(db, key, { title: UNTITLED, setup: setup && { ...setup, chosen: [] } });
}
