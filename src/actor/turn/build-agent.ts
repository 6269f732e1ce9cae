import type { Compactor } from "../../agent/context/compaction.ts";
import { compactOlderSittings } from "../../agent/context/sitting-notes.ts";
import { sizeOfRequest } from "../../agent/context/size.ts";
import { buildModelRequest, type ContextWindow, isSteered, isTainted } from "../../agent/context/window.ts";
import type { TurnOutcome } from "../../agent/loop.ts";
import type { Model } from "../../agent/model.ts";
import { STOPPED_OUTCOME, supervise } from "../../agent/supervisor.ts";
import type { RecalledMemory } from "../../cortex/memory/attest.ts";
import { type Message, messagesBefore } from "../../cortex/messages/messages.ts";
import { localDay } from "../../cortex/recall/lines.ts";
import { OWNER_VIEW } from "../../cortex/scope.ts";
import { hash } from "../../platform/hash.ts";
import { getTimeZone } from "../account/profile.ts";
import { originalQuestion } from "../approvals/approvals.ts";
import { isUserSuppliedUrl } from "../approvals/user-urls.ts";
import { isPrivateRun } from "../audience/audience.ts";
import { buildMemoryView } from "../audience/memory-view.ts";
import { guestBudget } from "../billing/guest-tokens.ts";
import { AUTO_AGENT, allAgents } from "../config/agents.ts";
import { resolveAnswerer } from "../config/teams.ts";
import type { Conversation } from "../conversations/conversations.ts";
import type { UsageCategory } from "../conversations/options.ts";
import { saveSummary } from "../conversations/summaries.ts";
import type { Actor } from "../interfaces/actor.ts";
import { findChannel } from "../interfaces/channel.ts";
import { findRunKind, type TurnPolicy } from "../interfaces/run-kind.ts";
import type { ToolContext, TurnContext } from "../interfaces/tool.ts";
import { ROUTING_LINES, routeToAgent } from "../models/choose-agent.ts";
import { resolveModel } from "../models/models.ts";
import { withinRealWindow } from "../models/overflow.ts";
import { getSpeakerName } from "../prompt/history.ts";
import { fillWindow, isolatedWindow, openWindow, readTyped } from "../prompt/prompt.ts";
import { buildRecallQuery } from "../prompt/recall-query.ts";
import { mergeQuestions, readQuestions } from "../runs/batching.ts";
import type { LiveTurn } from "../runs/live-turn.ts";
import { type StartedRun, updateRun } from "../runs/runs.ts";
import { canGuestAfford } from "./guest-turns.ts";
import { buildToolbox, prepareTurn } from "./toolbox.ts";

const FLUSH_MS = 10;

/** What a turn is run with, besides its context. */
interface TurnResources {
  turn: LiveTurn;
  asked: Message;
  model: Model;
  summariser: Model;
  policy: TurnPolicy | undefined;
}

/** Puts together the agent for a turn, from its conversation's setup and the configuration, and runs it. */
export async function answerTurn(
  actor: Actor,
  conversation: Conversation,
  run: StartedRun,
  turn: LiveTurn,
): Promise<TurnOutcome> {
  const setup = conversation.setup ?? {};
  const agent = resolveAnswerer(
    actor,
    setup.agent === AUTO_AGENT ? await chooseAgent(actor, run) : setup.agent,
    run.config,
  );
  turn.speaker = getSpeakerName(agent);
  const chargedTo = (cause: UsageCategory): UsageCategory => (setup.guest === undefined ? cause : "guest");
  const asked = mergeQuestions(readQuestions(actor.db, run));
  const terms = findRunKind(actor, conversation)?.turnPolicy?.(actor, conversation);
  const budget = terms?.budget ?? guestBudget(actor, setup.guest);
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

  return withinRealWindow(
    () => resolveModel(actor, choice),
    (model, windowTokens) =>
      runInWindow({ ...context, windowTokens }, { turn, asked, model, summariser, policy: terms }),
  );
}

async function runInWindow(base: TurnContext, means: TurnResources): Promise<TurnOutcome> {
  const { actor, conversation, run, agent, signal } = base;
  const { turn, asked, model, policy: terms } = means;
  const { callsOnly, isolated, chosen = [], cause, guest } = conversation.setup ?? {};
  const { steps } = turn;
  const opened = openWindow(base, asked);
  // From here on, forgetting anything in the window starts the turn again.
  turn.window = opened;
  if (opened.due)
    await compactOlderSittings(buildCompactor(base, means, opened), (at) =>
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
  const { window, offers } = query
    ? fillWindow(base, opened, asked, { query, extras })
    : { window: isolated ? isolatedWindow(opened, extras) : opened, offers: [] };
  turn.window = window;
  const offer = (memory: RecalledMemory): void => void turn.recalledMemories.set(memory.id, memory);
  offers.forEach(offer);

  const { tools, openingCall: opening, wrapModel } = extras;
  if (opening && steps.length === 0) {
    const call = {
      id: `o_${run.id.slice(0, 12)}`,
      name: opening.name,
      arguments: JSON.stringify(opening.input),
    };
    turn.append({ role: "assistant", text: "", calls: [call] });
  }
  let typed: string[] | undefined;
  const context: ToolContext = {
    ...base,
    tools,
    steps,
    tainted: () => isTainted(window, steps),
    // Guests can read all that a shared turn is shown, so there only what a tool or another agent brought counts.
    steered: () =>
      base.private || asked.role === "trigger"
        ? isSteered(window, steps)
        : isSteered(window, steps, ({ role }) => role === "tool"),
    isUserSuppliedUrl(url) {
      typed ??= callsOnly ? [] : readTyped(base, asked);
      return isUserSuppliedUrl(url, [...typed, ...chosen]);
    },
    noteRecalled: offer,
  };

  return supervise({
    model: wrapModel?.(model) ?? model,
    toolbox: buildToolbox(context, terms),
    callsOnly,
    checkpoints: turn,
    compactor: buildCompactor(base, means, window),
    // An agent's requests share their start in all of the user's conversations of one kind.
    cacheKey: hash("cache", actor.id, agent.name, conversation.channel, cause ?? "").slice(0, 32),
    signal,
    onText: (delta) => turn.addText(delta),
    onReset: () => turn.resetText(),
    // A write holds back all output until it is on disk, so those who follow the run get the last of the text first.
    // A channel that sends its messages has nothing to show until that write is done.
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

/** The choice is stored, since a turn that resumes after a crash must do so with the same tools. */
async function chooseAgent(actor: Actor, run: StartedRun): Promise<string | undefined> {
  const page = { conversation: run.conversation, before: run.question + 1, limit: ROUTING_LINES };
  const view = run.scope === "owner" ? OWNER_VIEW : { reads: [run.scope], writes: run.scope };
  const lines = messagesBefore(actor.db, view, page).lines.map(
    ({ speaker, role, text }) => `${speaker ?? role}: ${text}`,
  );
  const agent = await routeToAgent(actor, allAgents(actor), { lines, cause: "routing" });
  updateRun(actor.db, run.id, { setup: { ...run.setup, agent } });
  return agent;
}
