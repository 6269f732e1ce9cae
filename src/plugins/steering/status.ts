import { displayNameOf } from "../../actor/config/agents.ts";
import { pendingApprovals } from "../../actor/approvals/approvals.ts";
import { bullets, literal } from "../../platform/markdown.ts";
import type { Command, CommandContext } from "../../actor/interfaces/command.ts";
import { tokensLeft } from "../../actor/billing/meter.ts";
import { localTime, timeZoneOf } from "../../actor/account/profile.ts";
import { countOpenRuns } from "../../actor/runs/runs.ts";
import { counted } from "../../cortex/recall/lines.ts";
import { agentHere, modelHere } from "./choosing.ts";
import { jobChoices, jobsInSight, othersHere } from "./stopping.ts";

const MOST_CHOICES = 5;

export const status: Command = {
  name: "status",
  summary: "Show who answers here, and what is running or waiting",
  access: "owner",
  run(context) {
    const open = othersHere(context);
    const waiting = open.filter((run) => run.waiting);
    const jobs = jobsInSight(context);
    const lines = [
      `Agent: ${literal(displayNameOf(agentHere(context)))}`,
      `Here: ${open.length > waiting.length ? "answering" : "idle"}, ${counted(waiting.length, "message")} waiting`,
      ...(context.private ? privateLines(context, open.length) : ["Others can read this conversation."]),
      ...(jobs.length > 0 ? [`Running on its own: ${jobs.map(literal).join(", ")}`] : []),
    ];
    const cancels = waiting.slice(0, MOST_CHOICES).map(({ id }, n) => ({
      label: `Cancel waiting message ${n + 1}`,
      command: `/stop ${id.slice(0, 12)}`,
    }));
    return {
      text: bullets(lines),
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
    `Model: ${literal(modelHere(context))}`,
    `Elsewhere: ${counted(countOpenRuns(db) - openHere - 1, "answer")} running or waiting`,
    `Approvals waiting: ${pendingApprovals(db).length}`,
    `Tokens left today: ${Math.max(0, tokensLeft(actor)).toLocaleString("en")}`,
    `Your time: ${localTime(Date.now(), timeZoneOf(db))}`,
  ];
}
