import { formatCount } from "../../../cortex/recall/lines.ts";
import { bulletList, inlineCode } from "../../../platform/markdown.ts";
import { getTimeZone, localTime } from "../../account/profile.ts";
import { pendingApprovals } from "../../approvals/approvals.ts";
import { tokensLeft } from "../../billing/meter.ts";
import { getDisplayName } from "../../config/agents.ts";
import type { Command, CommandContext } from "../../interfaces/command.ts";
import { countOpenRuns } from "../../runs/runs.ts";
import { agentHere, modelHere } from "./selection.ts";
import { jobChoices, jobsInSight, othersHere } from "./stop.ts";

const MAX_CHOICES = 5;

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
    const cancels = waiting.slice(0, MAX_CHOICES).map(({ id }, n) => ({
      label: `Cancel waiting message ${n + 1}`,
      command: `/stop ${id.slice(0, 12)}`,
    }));
    return {
      text: bulletList(lines),
      choices: [
        ...(open.length > 0 ? [{ label: "Stop", command: "/stop" }] : []),
        ...cancels,
        ...jobChoices(jobs),
      ],
    };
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
