import type { Outcome } from "../agent/loop.ts";
import { supervise } from "../agent/supervisor.ts";
import { isTainted } from "../agent/window.ts";
import type { Offer } from "../cortex/attest.ts";
import { messagesBefore } from "../cortex/messages.ts";
import { OWNER } from "../cortex/scope.ts";
import type { Actor } from "./actor.ts";
import { AUTO, allAgents } from "./agents.ts";
import { channelOf } from "./channel.ts";
import { isChosen } from "./chosen.ts";
import type { Conversation } from "./conversations.ts";
import { speakerOf } from "./earlier.ts";
import { asOne, questionsOf } from "./gathering.ts";
import type { LiveTurn } from "./live-turn.ts";
import type { Cause } from "./meter.ts";
import { modelOf } from "./models.ts";
import type { ToolContext, TurnContext } from "./plugin.ts";
import { bareWindow, composeWindow } from "./prompt.ts";
import { route, TALK_LINES } from "./routing.ts";
import { type StartedRun, updateRun } from "./runs.ts";
import { saveSummary } from "./summaries.ts";
import { answererOf } from "./teams.ts";
import { equip, toolboxOf } from "./toolbox.ts";
import { viewOf } from "./view.ts";

const FLUSH_MS = 10;

/** Puts together the agent for a turn, from its conversation's setup and the configuration, and runs it. */
export async function answer(
  actor: Actor,
  conversation: Conversation,
  run: StartedRun,
  turn: LiveTurn,
): Promise<Outcome> {
  const { db } = actor;
  const setup = conversation.setup ?? {};
  const agent = answererOf(
    actor,
    setup.agent === AUTO ? await chooseAgent(actor, run) : setup.agent,
    run.config,
  );
  turn.speaker = speakerOf(agent);
  const chargedTo = (cause: Cause): Cause => (setup.guest === undefined ? cause : "guest");
  const asked = asOne(questionsOf(db, run));
  const channel = channelOf(actor, conversation);
  const terms = channel.terms?.(actor, conversation);
  const purse = terms?.purse;
  const { model, windowTokens } = modelOf(actor, {
    name: setup.model ?? agent.model,
    version: run.config,
    cause: chargedTo(setup.cause ?? "chat"),
    purse,
  });
  const { signal } = turn.abort;
  const { steps } = turn;
  const base: TurnContext = {
    actor,
    conversation,
    run,
    agent,
    view: setup.view ?? viewOf(actor, conversation, run.scope, agent),
    private: setup.private ?? run.scope === "owner",
    job: asked.role === "user" ? "" : (setup.job ?? (setup.cause ? conversation.name : asked.id)),
    windowTokens,
    signal,
  };

  const equipping = equip(base);
  const { window, offers, typed } = setup.callsOnly
    ? bareWindow(base, asked)
    : await composeWindow(base, asked, equipping);
  const offer = (memory: Offer): void => void turn.offers.set(memory.id, memory);
  offers.forEach(offer);
  turn.window = window;
  const { tools, opening, wrapModel } = await equipping;
  if (opening && steps.length === 0 && !signal.aborted) {
    const call = {
      id: `o_${run.id.slice(0, 12)}`,
      name: opening.name,
      arguments: JSON.stringify(opening.input),
    };
    turn.append({ role: "assistant", text: "", calls: [call] });
  }
  const context: ToolContext = {
    ...base,
    tools,
    steps,
    tainted: () => isTainted(window, steps),
    isChosen: (url) =>
      isChosen(
        url,
        [...typed, ...(setup.chosen ?? [])],
        [...window.earlier.flatMap(({ entries }) => entries), ...steps],
      ),
    offer,
  };

  return supervise({
    model: wrapModel?.(model) ?? model,
    toolbox: toolboxOf(context, terms),
    callsOnly: setup.callsOnly,
    checkpoints: turn,
    compactor: {
      model: (request) =>
        modelOf(actor, { cheap: true, cause: chargedTo("compaction"), purse }).model(request),
      window,
      steps,
      signal,
      append: (summary) => turn.append(summary),
      save: ({ text, untrusted = false }, through) =>
        saveSummary(db, { conversation: conversation.key, scope: run.scope, through, text, untrusted }),
    },
    signal,
    onText: (delta) => turn.addText(delta),
    onReset: () => turn.resetText(),
    // A write holds back all output until it is on disk, so those who follow the run get the last of the text first.
    // A channel that sends its messages has nothing to show until that write is done.
    onLastText: channel.transport ? undefined : () => scheduler.wait(FLUSH_MS),
  });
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
