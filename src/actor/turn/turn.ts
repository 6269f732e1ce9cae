// Runs one turn: `runTurn` starts the run and ends it, `answerTurn` picks the agent and its model, and `runInWindow`
// builds the prompt and the tools and hands them to the agent loop.

import type { Compactor } from "../../agent/context/compaction.ts";
import { compactOlderSittings } from "../../agent/context/sitting-notes.ts";
import { sizeOfRequest } from "../../agent/context/size.ts";
import { buildModelRequest, type ContextWindow, isSteered, isTainted } from "../../agent/context/window.ts";
import type { TurnOutcome } from "../../agent/loop.ts";
import type { Model } from "../../agent/model.ts";
import { STOPPED_OUTCOME, supervise } from "../../agent/supervisor.ts";
import { isRebuilding } from "../../cortex/journal/projection.ts";
import type { RecalledMemory } from "../../cortex/memory/attest.ts";
import type { Message } from "../../cortex/messages/messages.ts";
import { localDay } from "../../cortex/recall/lines.ts";
import { UserError } from "../../platform/errors.ts";
import { hash } from "../../platform/hash.ts";
import { type Job, RetryLater } from "../../platform/scheduler/agenda.ts";
import { getTimeZone } from "../account/profile.ts";
import { originalQuestion } from "../approvals/approvals.ts";
import { isUserSuppliedUrl } from "../approvals/user-urls.ts";
import { decideTurnScope, isPrivateRun, mayShow } from "../audience/audience.ts";
import { buildMemoryView } from "../audience/memory-view.ts";
import { guestBudget, SpentForToday } from "../billing/meter.ts";
import { AUTO_AGENT } from "../config/agents.ts";
import { configVersion } from "../config/config.ts";
import { resolveAnswerer } from "../config/teams.ts";
import { type Conversation, readConversation } from "../conversations/conversations.ts";
import type { UsageCategory } from "../conversations/options.ts";
import { saveSummary } from "../conversations/summaries.ts";
import type { Actor } from "../interfaces/actor.ts";
import { findChannel } from "../interfaces/channel.ts";
import { findRunKind, type TurnPolicy } from "../interfaces/run-kind.ts";
import type { ToolContext, TurnContext } from "../interfaces/tool.ts";
import { chooseAgent } from "../models/choose-agent.ts";
import { buildRecallQuery } from "../models/embedding.ts";
import { resolveModel, retryOnOverflow } from "../models/models.ts";
import { streamDrafts } from "../outbox/streaming-edits.ts";
import { getSpeakerName } from "../prompt/history.ts";
import { fillWindow, isolatedWindow, openWindow, readTyped } from "../prompt/prompt.ts";
import { mergeQuestions, readQuestions, startBatchedRun, turnLane } from "../runs/batching.ts";
import { LiveTurn } from "../runs/live-turn.ts";
import { createRun, type Run, requireRun, type StartedRun, startRun, updateRun } from "../runs/runs.ts";
import { endTurn, interruptTurn, toFailedOutcome } from "./end-turn.ts";
import { canGuestAfford, settleGuestTurn } from "./guest-turns.ts";
import { awaitsResults, cancelPause, pauseTurn } from "./pause.ts";
import { buildToolbox, prepareTurn } from "./toolbox.ts";
import { isUntranscribed, waitForTranscript } from "./voice-input.ts";

/** Stops a turn that crashes the object on every attempt. Each stored step allows one more attempt. */
const MAX_ATTEMPTS = 10;

const AUDIENCE_CHANGED: TurnOutcome = {
  status: "failed",
  reason: "Others could read this conversation before I answered.",
};

const TOO_MANY_ATTEMPTS: TurnOutcome = {
  status: "failed",
  reason: "I was interrupted too often while answering this. Please send it again.",
};

/** Time for the last text to reach HTTP clients before the next write. */
const FLUSH_MS = 10;

/** What a turn is run with, besides its context. */
interface TurnResources {
  turn: LiveTurn;
  asked: Message;
  model: Model;
  summariser: Model;
  policy: TurnPolicy | undefined;
}

type NewTry = Pick<Run, "id" | "conversation" | "scope" | "setup" | "gathered"> & { question?: number };

export const turnJob: Job<Actor> = { name: "turn", run: runTurn };

/** Queues a paused turn again, once its client has sent the results that it waits for. */
export function resumeTurn(actor: Actor, { id, conversation }: Run): void {
  cancelPause(actor, id);
  actor.agenda.enqueue({ lane: turnLane(conversation), job: turnJob.name, ref: id });
}

/** Queues a run for questions that are in the transcript already. */
export function queueNewTry({ db, agenda }: Actor, { question, gathered, ...run }: NewTry): void {
  createRun(db, { ...run, waiting: null });
  updateRun(db, run.id, { question, gathered, config: configVersion(db) });
  agenda.enqueue({ lane: turnLane(run.conversation), job: turnJob.name, ref: run.id });
}

/** The only place where agent work starts, or resumes after a crash. */
async function runTurn(actor: Actor, id: string): Promise<void> {
  const { db, turns } = actor;
  const queued = requireRun(db, id);
  if (queued.ending) return;
  if (isUntranscribed(queued)) return waitForTranscript(actor, id).then(() => runTurn(actor, id));
  const conversation = readConversation(db, queued.conversation);
  const channel = findChannel(actor, conversation);
  const { scope, isPrivate, confirm } = await decideTurnScope(actor, conversation, queued);
  const found = requireRun(db, id);
  if (found.ending) return;
  if (isRebuilding(db)) throw new RetryLater(0);

  // A sub-agent uses the same version of the configuration as its parent.
  const { config } = conversation.setup?.parent ? requireRun(db, conversation.setup.parent) : found;
  const pinned = { ...found, config: config ?? configVersion(db) };
  const run = channel?.batches ? startBatchedRun(db, pinned, scope) : startRun(db, pinned, scope);
  if (!mayShow(run.scope, isPrivate)) return endTurn(actor, run, AUDIENCE_CHANGED);
  const turn = new LiveTurn(actor, run);
  if (run.attempt > MAX_ATTEMPTS + turn.steps.length) return endTurn(actor, run, TOO_MANY_ATTEMPTS);
  turns.set(id, turn);
  let isSpent = false;
  try {
    void confirm?.().then((isStillPrivate) => {
      if (mayShow(run.scope, isStillPrivate) || turn.abort.signal.aborted) return;
      turn.discardText();
      endTurn(actor, run, AUDIENCE_CHANGED);
    });
    if (channel?.transport) streamDrafts(actor, conversation, run, turn);
    const setup = { ...conversation.setup, ...run.setup };
    const outcome = await answerTurn(actor, { ...conversation, setup }, run, turn).catch((error: unknown) => {
      if (isRebuilding(db)) throw new RetryLater(0);
      isSpent = error instanceof UserError && error.code === "spent";
      if (error instanceof SpentForToday && !turn.abort.signal.aborted)
        postpone(actor, conversation, run, error);
      return toFailedOutcome(id, error);
    });
    if (turn.abort.signal.aborted) {
      if (!requireRun(db, id).ending) throw new RetryLater(0);
    } else if (outcome.status === "waiting" && awaitsResults(turn.steps)) pauseTurn(actor, id);
    else endTurn(actor, run, outcome);
    if ((run.setup?.guest ?? conversation.setup?.guest) !== undefined)
      settleGuestTurn(actor, conversation, id, isSpent);
  } finally {
    interruptTurn(actor, id);
  }
}

/** Throws `RetryLater` if this kind of run waits for the next day's tokens. Waiting does not count as an attempt. */
function postpone(actor: Actor, conversation: Conversation, run: Run, error: UserError): void {
  const waitMs = findRunKind(actor, conversation)?.postpone?.(actor, conversation, error);
  if (waitMs === undefined) return;
  updateRun(actor.db, run.id, { attempt: Math.max(1, run.attempt - 1) });
  throw new RetryLater(waitMs);
}

/** Puts together the agent for a turn, from its conversation's setup and the configuration, and runs it. */
async function answerTurn(
  actor: Actor,
  conversation: Conversation,
  run: StartedRun,
  turn: LiveTurn,
): Promise<TurnOutcome> {
  const setup = conversation.setup ?? {};
  const answerer = setup.agent === AUTO_AGENT ? await chooseAgent(actor, run) : setup.agent;
  const agent = resolveAnswerer(actor, answerer, run.config);
  turn.speaker = getSpeakerName(agent);
  const chargedTo = (cause: UsageCategory): UsageCategory => (setup.guest === undefined ? cause : "guest");
  const asked = mergeQuestions(readQuestions(actor.db, run));
  const policy = findRunKind(actor, conversation)?.turnPolicy?.(actor, conversation);
  const budget = policy?.budget ?? guestBudget(actor, setup.guest);
  const choice = {
    name: setup.model ?? agent.model,
    version: run.config,
    cause: chargedTo(setup.cause ?? "chat"),
    budget,
  };
  const summariser: Model = (request) =>
    resolveModel(actor, { cheap: true, cause: chargedTo("compaction"), budget }).model(request);
  const context = {
    actor,
    conversation,
    run,
    agent,
    view: setup.view ?? buildMemoryView(actor, conversation, run.scope, agent),
    private: setup.private ?? isPrivateRun(run),
    job: asked.role === "user" ? "" : (setup.job ?? (setup.cause ? conversation.name : asked.id)),
    signal: turn.abort.signal,
  };

  return retryOnOverflow(
    () => resolveModel(actor, choice),
    (model, windowTokens) =>
      runInWindow({ ...context, windowTokens }, { turn, asked, model, summariser, policy }),
  );
}

async function runInWindow(base: TurnContext, resources: TurnResources): Promise<TurnOutcome> {
  const { actor, conversation, run, agent, signal } = base;
  const { turn, asked, model, policy } = resources;
  const { callsOnly, isolated, chosen = [], cause, guest } = conversation.setup ?? {};
  const { steps } = turn;
  const opened = openWindow(base, asked);
  // Once the window is set, erasing any text in it restarts the turn.
  turn.window = opened;
  if (opened.due)
    await compactOlderSittings(buildCompactor(base, resources, opened), (at) =>
      localDay(at, getTimeZone(actor.db)),
    );
  const isAffordable =
    guest === undefined ||
    canGuestAfford(actor, guest, sizeOfRequest(buildModelRequest(opened, [], steps, "")));
  const [extras, query] = await Promise.all([
    prepareTurn(base),
    callsOnly || isolated
      ? undefined
      : buildRecallQuery(actor, originalQuestion(actor.db, asked).text, isAffordable),
  ]);
  if (signal.aborted) return STOPPED_OUTCOME;
  const { window, recalled } = query
    ? fillWindow(base, opened, asked, { query, extras })
    : { window: isolated ? isolatedWindow(opened, extras) : opened, recalled: [] };
  turn.window = window;
  const noteRecalled = (memory: RecalledMemory): void => void turn.recalledMemories.set(memory.id, memory);
  recalled.forEach(noteRecalled);

  const { tools, openingCall: opening, wrapModel } = extras;
  if (opening && steps.length === 0) {
    const { name, input } = opening;
    const call = { id: `o_${run.id.slice(0, 12)}`, name, arguments: JSON.stringify(input) };
    turn.append({ role: "assistant", text: "", calls: [call] });
  }
  let typedLines: string[] | undefined;
  const context: ToolContext = {
    ...base,
    tools,
    steps,
    tainted: () => isTainted(window, steps),
    // Guests can already read everything in a shared turn's window, so their messages cannot leak it. Only text that a
    // tool or another agent brought in counts as steering there.
    steered: () =>
      base.private || asked.role === "trigger"
        ? isSteered(window, steps)
        : isSteered(window, steps, ({ role }) => role === "tool"),
    isUserSuppliedUrl(url) {
      typedLines ??= callsOnly ? [] : readTyped(base, asked);
      return isUserSuppliedUrl(url, [...typedLines, ...chosen]);
    },
    noteRecalled,
  };

  return supervise({
    model: wrapModel?.(model) ?? model,
    toolbox: buildToolbox(context, policy),
    callsOnly,
    checkpoints: turn,
    compactor: buildCompactor(base, resources, window),
    // All conversations with the same agent, channel and cause have the same prompt prefix, so they share a cache key.
    cacheKey: hash("cache", actor.id, agent.name, conversation.channel, cause ?? "").slice(0, 32),
    signal,
    onText: (delta) => turn.addText(delta),
    onReset: () => turn.resetText(),
    // The runtime holds back output while a write is pending, so HTTP clients get the last text before the step is
    // stored. A channel with a transport sends only after that write anyway.
    onLastText: findChannel(actor, conversation)?.transport ? undefined : () => scheduler.wait(FLUSH_MS),
  });
}

function buildCompactor(
  { actor, conversation, run, signal }: TurnContext,
  { turn, summariser }: TurnResources,
  window: ContextWindow,
): Compactor {
  return {
    model: summariser,
    window,
    steps: turn.steps,
    signal,
    append: (summary) => turn.append(summary),
    save: ({ text, untrusted = false }, through) =>
      saveSummary(actor.db, { conversation: conversation.key, scope: run.scope, through, text, untrusted }),
  };
}
