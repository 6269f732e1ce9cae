import type { Choice } from "../../../cortex/messages/messages.ts";
import { formatCount } from "../../../cortex/recall/lines.ts";
import { UserError } from "../../../platform/errors.ts";
import { bulletList, inlineCode } from "../../../platform/markdown.ts";
import { getTimeZone, localTime } from "../../account/profile.ts";
import { pendingApprovals } from "../../approvals/approvals.ts";
import { tokensLeft } from "../../billing/meter.ts";
import { getDisplayName } from "../../config/agents.ts";
import { readConversation } from "../../conversations/conversations.ts";
import { acceptMessage } from "../../inbox/inbox.ts";
import type { Actor } from "../../interfaces/actor.ts";
import { findChannel } from "../../interfaces/channel.ts";
import type { Command, CommandContext } from "../../interfaces/command.ts";
import { countOpenRuns, openRuns, type Run } from "../../runs/runs.ts";
import { busyJobs } from "../../triggers/history.ts";
import { stopEveryJob, stopJob } from "../../triggers/jobs.ts";
import { stopTurn } from "../../turn/end-turn.ts";
import { agentHere, modelHere } from "./selection.ts";

const CANCEL_BUTTONS = 5;
const JOB_BUTTONS = 4;

export const statusCommand: Command = {
  name: "status",
  summary: "Show who answers here, and what is running or waiting",
  access: "owner",
  scope: "chat",
  run(context) {
    const open = othersHere(context);
    const waiting = open.filter((run) => run.waiting);
    const jobs = jobsInSight(context);
    const lines = [
      `Agent: ${inlineCode(getDisplayName(agentHere(context)))}`,
      `Here: ${open.length > waiting.length ? "answering" : "idle"}, ${formatCount(waiting.length, "message")} waiting`,
      ...(context.private ? privateLines(context, open.length) : ["Others can read this conversation."]),
      ...(jobs.length > 0 ? [`Running on its own: ${jobs.map(inlineCode).join(", ")}`] : []),
    ];
    const cancels = waiting.slice(0, CANCEL_BUTTONS).map(({ id }, n) => ({
      label: `Cancel waiting message ${n + 1}`,
      command: `/stop ${id.slice(0, 12)}`,
    }));
    const stop = open.length > 0 ? [{ label: "Stop", command: "/stop" }] : [];
    return { text: bulletList(lines), choices: [...stop, ...cancels, ...jobChoices(jobs)] };
  },
};

function privateLines(context: CommandContext, openHere: number): string[] {
  const { actor } = context;
  const { db } = actor;
  return [
    `Model: ${inlineCode(modelHere(context))}`,
    `Elsewhere: ${formatCount(countOpenRuns(db) - openHere - 1, "answer")} running or waiting`,
    `Approvals waiting: ${pendingApprovals(db).length}`,
    `Tokens left today: ${Math.max(0, tokensLeft(actor)).toLocaleString("en")}`,
    `Your time: ${localTime(Date.now(), getTimeZone(db))}`,
  ];
}

export const stopCommand: Command = {
  name: "stop",
  usage: "[run or job]",
  summary: "Stop the answer here and the messages waiting behind it, just one of them, or a job's run",
  access: "owner",
  scope: "chat",
  run(context, words) {
    const { actor } = context;
    const wanted = words.toLowerCase();
    if (wanted === "all") return stopAllCommand.run(context, "");
    const jobs = jobsInSight(context);
    const job = jobs.find((id) => [id, id.replace(/^\w+:/, "")].some((way) => way.toLowerCase() === wanted));
    if (job) return `Stopped ${formatCount(stopJob(actor, job), "run")} of ${inlineCode(job)}.`;
    const runs = othersHere(context).filter(({ id }) => id.startsWith(wanted));
    if (runs.length === 0 && words)
      throw new UserError(
        "not_found",
        `${inlineCode(words)} is not running. /stop alone stops the answer here.`,
      );
    if (runs.length > 0 || jobs.length === 0) return stopEach(actor, runs);
    return {
      text: `I am not answering here. Running on its own: ${jobs.map(inlineCode).join(", ")}`,
      choices: jobChoices(jobs),
    };
  },
};

export const stopAllCommand: Command = {
  name: "stop_all",
  summary: "Stop everything that is running or waiting: answers, tasks, sessions and the runs of jobs",
  access: "owner",
  run({ actor, run, private: isPrivate }) {
    const ofJobs = stopEveryJob(actor);
    const others = openRuns(actor.db).filter(({ id }) => id !== run.id);
    const report = stopEach(actor, others, ofJobs);
    return isPrivate ? report : "Nothing is running now.";
  },
};

export const interruptCommand: Command = {
  name: "interrupt",
  usage: "[message]",
  summary: "Stop the answer here and go on to the next message, which you can give",
  access: "owner",
  scope: "chat",
  run(context, text) {
    const { actor, conversation, run, asked } = context;
    const running = othersHere(context).filter(({ waiting }) => !waiting);
    const report = stopEach(actor, running);
    const attachments = asked.attachments ?? undefined;
    if (text)
      acceptMessage(actor, conversation, {
        ...run.setup,
        id: `${run.id}-next`,
        role: "user",
        text,
        attachments,
        scope: run.scope,
      });
    return report;
  },
};

/** The open runs that can be seen from where the command was typed, but for the command itself. */
export function othersHere({ actor, conversation: here, run }: CommandContext): Run[] {
  const isInSight = (key: number): boolean => {
    const other = readConversation(actor.db, key);
    if (other.channel !== here.channel || other.room !== here.room) return false;
    return findChannel(actor, here)?.isVisibleFrom?.(other, here) ?? key === here.key;
  };
  return openRuns(actor.db).filter(({ id, conversation }) => id !== run.id && isInSight(conversation));
}

export function stopEach(actor: Actor, runs: readonly Run[], already = 0): string {
  for (const { id } of runs) stopTurn(actor, id);
  const stopped = runs.length + already;
  return stopped > 0 ? `Stopped ${formatCount(stopped, "answer")}.` : "There is nothing to stop.";
}

/** The schedules, hooks and the like that are at work. Even their names are private. */
function jobsInSight(context: CommandContext): string[] {
  return context.private ? busyJobs(context.actor.db) : [];
}

function jobChoices(jobs: readonly string[]): Choice[] {
  return jobs.slice(0, JOB_BUTTONS).map((job) => ({ label: `Stop ${job}`, command: `/stop ${job}` }));
}
