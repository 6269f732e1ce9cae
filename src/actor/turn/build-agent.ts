import type { Compactor } from "../../agent/context/compaction.ts";
import type { Outcome } from "../../agent/loop.ts";
import type { Model } from "../../agent/model.ts";
import { compactOlderSittings } from "../../agent/context/sitting-notes.ts";
import { sizeOfRequest } from "../../agent/context/size.ts";
import { STOPPED, supervise } from "../../agent/supervisor.ts";
import { isSteered, isTainted, requestOf, type Window } from "../../agent/context/window.ts";
import type { Offer } from "../../cortex/memory/attest.ts";
import { hash } from "../../platform/hash.ts";
import { localDay } from "../../cortex/recall/lines.ts";
import { type Message, messagesBefore } from "../../cortex/messages/messages.ts";
import { OWNER } from "../../cortex/scope.ts";
import type { Actor } from "../interfaces/actor.ts";
import { AUTO, allAgents } from "../config/agents.ts";
import { originalQuestion } from "../approvals/approvals.ts";
import { type Terms, findRunKind } from "../interfaces/run-kind.ts";
import { isChosen } from "../approvals/user-urls.ts";
import type { Conversation } from "../conversations/conversations.ts";
import { speakerOf } from "../prompt/history.ts";
import { asOne, questionsOf } from "../runs/batching.ts";
import { guestPurse } from "../billing/guest-tokens.ts";
import { canGuestAfford } from "./guest-turns.ts";
import type { LiveTurn } from "../runs/live-turn.ts";
import type { Cause } from "../conversations/options.ts";
import { modelOf } from "../models/models.ts";
import { withinRealWindow } from "../models/overflow.ts";
import type { ToolContext, TurnContext } from "../interfaces/tool.ts";
import { timeZoneOf } from "../account/profile.ts";
import { fillWindow, isolatedWindow, openWindow, readTyped } from "../prompt/prompt.ts";
import { queryFor } from "../prompt/recall-query.ts";
import { route, TALK_LINES } from "../models/choose-agent.ts";
import { type StartedRun, updateRun } from "../runs/runs.ts";
import { saveSummary } from "../conversations/summaries.ts";
import { answererOf } from "../config/teams.ts";
import { equip, toolboxOf } from "./toolbox.ts";
import { viewOf } from "../audience/memory-view.ts";
import { findChannel } from "../interfaces/channel.ts";

const FLUSH_MS = 10;

/** What a turn is run with, besides its context. */
interface Means {
  turn: LiveTurn;
  asked: Message;
  model: Model;
  summariser: Model;
  terms: Terms | undefined;
}

/** Puts together the agent for a turn, from its conversation's setup and the configuration, and runs it. */
export async function answer(
  actor: Actor,
  conversation: Conversation,
  run: StartedRun,
  turn: LiveTurn,
): Promise<Outcome> {
  const setup = conversation.setup ?? {};
  const agent = answererOf(
    actor,
    setup.agent === AUTO ? await chooseAgent(actor, run) : setup.agent,
    run.config,
  );
  turn.speaker = speakerOf(agent);
  const chargedTo = (cause: Cause): Cause => (setup.guest === undefined ? cause : "guest");
  const asked = asOne(questionsOf(actor.db, run));
  const terms = findRunKind(actor, conversation)?.terms?.(actor, conversation);
  const purse = terms?.purse ?? guestPurse(actor, setup.guest);
  const choice = {
    name: setup.model ?? agent.model,
    version: run.config,
    cause: chargedTo(setup.cause ?? "chat"),
    purse,
  };
  const summariser: Model = (request) =>
    modelOf(actor, { cheap: true, cause: chargedTo("compaction"), purse }).model(request);
  const context = {
    actor,
    conversation,
    run,
    agent,
    view: setup.view ?? viewOf(actor, conversation, run.scope, agent),
    private: setup.private ?? run.scope === "owner",
    job: asked.role === "user" ? "" : (setup.job ?? (setup.cause ? conversation.name : asked.id)),
    signal: turn.abort.signal,
  };

  return withinRealWindow(
    () => modelOf(actor, choice),
    (model, windowTokens) =>
      runInWindow({ ...context, windowTokens }, { turn, asked, model, summariser, terms }),
  );
}

async function runInWindow(base: TurnContext, means: Means): Promise<Outcome> {
  const { actor, conversation, run, agent, signal } = base;
  const { turn, asked, model, terms } = means;
  const { callsOnly, isolated, chosen = [], cause, guest } = conversation.setup ?? {};
  const { steps } = turn;
  const opened = openWindow(base, asked);
  // From here on, forgetting anything in the window starts the turn again.
  turn.window = opened;
  if (opened.due)
    await compactOlderSittings(compactorOf(base, means, opened), (at) => localDay(at, timeZoneOf(actor.db)));
  const isAffordable =
    guest === undefined || canGuestAfford(actor, guest, sizeOfRequest(requestOf(opened, [], steps, "")));
  const [equipment, query] = await Promise.all([
    equip(base),
    callsOnly || isolated ? undefined : queryFor(actor, originalQuestion(actor.db, asked).text, isAffordable),
  ]);
  if (signal.aborted) return STOPPED;
  const { window, offers } = query
    ? fillWindow(base, opened, asked, { query, equipment })
    : { window: isolated ? isolatedWindow(opened, equipment) : opened, offers: [] };
  turn.window = window;
  const offer = (memory: Offer): void => void turn.offers.set(memory.id, memory);
  offers.forEach(offer);

  const { tools, opening, wrapModel } = equipment;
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
    isChosen(url) {
      typed ??= callsOnly ? [] : readTyped(base, asked);
      return isChosen(url, [...typed, ...chosen]);
    },
    offer,
  };

  return supervise({
    model: wrapModel?.(model) ?? model,
    toolbox: toolboxOf(context, terms),
    callsOnly,
    checkpoints: turn,
    compactor: compactorOf(base, means, window),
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

function compactorOf(
  { actor, conversation, run, signal }: TurnContext,
  { turn, summariser }: Means,
  window: Window,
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
  const page = { conversation: run.conversation, before: run.question + 1, limit: TALK_LINES };
  const view = run.scope === "owner" ? OWNER : { reads: [run.scope], writes: run.scope };
  const lines = messagesBefore(actor.db, view, page).lines.map(
    ({ speaker, role, text }) => `${speaker ?? role}: ${text}`,
  );
  const agent = await route(actor, allAgents(actor), { lines, cause: "routing" });
  updateRun(actor.db, run.id, { setup: { ...run.setup, agent } });
  return agent;
}
