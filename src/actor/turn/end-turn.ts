import { isTainted } from "../../agent/context/window.ts";
import type { TurnOutcome } from "../../agent/loop.ts";
import { STOPPED_OUTCOME } from "../../agent/supervisor.ts";
import { collectEntryTexts } from "../../agent/transcript.ts";
import { attestTurn } from "../../cortex/memory/attest.ts";
import { type Choice, readMessage } from "../../cortex/messages/messages.ts";
import { UserError } from "../../platform/errors.ts";
import { logError, logInfo, withoutQuotations } from "../../platform/log.ts";
import { joinParagraphs } from "../../platform/markdown.ts";
import { isApprovalPending, listRunApprovals, withdrawApprovals } from "../approvals/approvals.ts";
import { buildApprovalButtons, describeCall } from "../approvals/buttons.ts";
import { withChanges } from "../approvals/changes.ts";
import { roomScope } from "../audience/audience.ts";
import { readConversation } from "../conversations/conversations.ts";
import type { InternalRun } from "../conversations/options.ts";
import type { Actor } from "../interfaces/actor.ts";
import { findRunKind } from "../interfaces/run-kind.ts";
import { post } from "../outbox/outbox.ts";
import { mergeQuestions, readQuestions } from "../runs/batching.ts";
import { announceProgress } from "../runs/live-turn.ts";
import { buildProgress } from "../runs/progress.ts";
import { endRun, openRuns, type Run, requireRun, startRun } from "../runs/runs.ts";
import { readSteps } from "../runs/steps.ts";
import type { RunEnding } from "../runs/tables.ts";
import { replaceEarlierTries } from "./answer-again.ts";

const UNCERTAIN = "One of my actions was interrupted, and I cannot tell whether it took effect.";

type Home = NonNullable<InternalRun["home"]>;
export type Outcome = TurnOutcome & { choices?: Choice[]; open?: boolean; untrusted?: boolean };

/**
 * Ends a turn, running or not, and posts its one reply: what the model wrote, then whatever the user should know
 * about the ending.
 */
export function endTurn(actor: Actor, found: Run, outcome: Outcome): void {
  const { db, turns } = actor;
  const { id } = found;
  const turn = turns.get(id);
  const steps = readSteps(db, id);
  const { notes = [], choices = [], open, untrusted: quotesUntrusted } = outcome;
  const held =
    steps.length > 0 && outcome.status !== "stopped"
      ? listRunApprovals(db, id).filter(isApprovalPending)
      : [];
  // A job continues past a call that needs approval. It still ends as `waiting`, since the user has to answer.
  const wentOnWithout =
    held.length > 0 && outcome.status !== "waiting" && readConversation(db, found.conversation).setup?.job;
  const status = wentOnWithout ? "waiting" : outcome.status;
  const missing = wentOnWithout
    ? held.map((approval) => `Missing until you approve it: the call to ${describeCall(approval)}`)
    : [];
  const reason = joinParagraphs(outcome.reason ?? "", ...new Set(missing));
  const { text } = turn?.progress ?? buildProgress(found.attempt, steps);
  const uncertain = steps.some((step) => step.role === "tool" && step.outcome === "unknown");
  const remarks = new Set([
    ...steps.flatMap((step) => (step.role !== "summary" && step.notes) || []),
    ...(turn?.notes ?? []),
    ...notes,
  ]);
  const untrusted =
    quotesUntrusted || (turn?.window ? isTainted(turn.window, steps) : steps.some((step) => step.untrusted));

  db.transaction(() => {
    const run = found.waiting ? startRun(db, found, found.scope) : found;
    const { conversation, scope } = run;
    const replyId = replaceEarlierTries(db, run, status);
    const questions = readQuestions(db, run);
    const asked = mergeQuestions(questions);
    const chat = readConversation(db, conversation);
    // A job's reply is stored as a notice, so that recall finds only the report that is posted to the user.
    const role = text.trim() && !chat.setup?.job ? "assistant" : "notice";
    const fullText = joinParagraphs(text, ...remarks, uncertain ? UNCERTAIN : "", reason);
    const body = { text: fullText, choices: status === "waiting" ? buildApprovalButtons(held) : choices };
    // Background work lists its changes in its report, not here.
    const { home, job = chat.room } = chat.setup ?? {};
    const content = home ? body : withChanges(db, id, body);
    const written = steps.filter((step) => step.role === "assistant").flatMap(collectEntryTexts);
    const answer = [text, ...written].join("\n");
    const recalled = [...(turn?.recalledMemories.values() ?? [])];
    const drewOn = attestTurn(db, { run: id, outcome: status, question: asked.text, answer }, recalled);
    const reply = post(
      actor,
      {
        id: replyId,
        run: id,
        conversation,
        scope: open ? roomScope(chat) : scope,
        role,
        speaker: turn?.speaker,
        ...content,
        steps: steps.length,
        drewOn,
        untrusted: untrusted || content.text !== fullText,
      },
      { questions },
    );
    endRun(db, id, { ending: status, reply, streamed: text.length });

    if (status !== "waiting" && steps.length > 0) withdrawApprovals(actor, (approval) => approval.run === id);
    findRunKind(actor, chat)?.onEnd?.(actor, { conversation: chat, status, reply: readMessage(db, reply) });
    if (home) postUnlistedChanges(actor, id, home, job);
    if (role === "assistant") actor.emit("replied", { ...run, ending: status, reply });
    actor.emit("maintenance");
    logInfo(actor.env, "turn.ended", {
      run: id,
      account: actor.account,
      channel: chat.channel,
      status,
      steps: steps.length,
      ms: Date.now() - asked.at,
      // Not for a command, whose reason may quote what the user typed.
      ...(status === "failed" && asked.role !== "command" && { reason: withoutQuotations(reason) }),
    });
  });
  interruptTurn(actor, id);
  if (steps.length === 0) return;
  const children = openRuns(db).filter((run) => readConversation(db, run.conversation).setup?.parent === id);
  for (const child of children) stopTurn(actor, child.id);
}

/** Ends a turn now, and returns how it ended. */
export function stopTurn(actor: Actor, id: string): RunEnding {
  const run = requireRun(actor.db, id);
  if (!run.ending) endTurn(actor, run, STOPPED_OUTCOME);
  return run.ending ?? STOPPED_OUTCOME.status;
}

/** Drops what a running turn holds in memory. Unless its run has ended, it starts again from its stored steps. */
export function interruptTurn(actor: Actor, id: string): void {
  actor.turns.get(id)?.abort.abort();
  actor.turns.delete(id);
  announceProgress(actor, id);
}

export function toFailedOutcome(run: string, error: unknown): TurnOutcome {
  if (error instanceof UserError) return { status: "failed", reason: error.message };
  logError("turn.failed", error, { run });
  return {
    status: "failed",
    reason: `Something went wrong inside Dormouse. The operator's log has it as run ${run}.`,
  };
}

/** For changes that no report included, as when a job is quiet, cancelled, or one step of a plan. */
function postUnlistedChanges(actor: Actor, run: string, home: Home, job: string): void {
  const { text, choices } = withChanges(actor.db, run, { text: "", choices: [] });
  if (!text) return;
  post(actor, { ...home, id: `changes-${run}`, role: "assistant", text, choices, job, run, untrusted: true });
}
