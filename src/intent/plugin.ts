import type { Equipment, TurnContext } from "../actor/interfaces/tool.ts";
import type { Plugin } from "../actor/interfaces/plugin.ts";
import { planRuns } from "./executor/run-kind.ts";
import { checkTool } from "./executor/outcome.ts";
import { PLAN_CHANNEL, placeOf } from "./executor/turns.ts";
import { deadlineJob, walkJob } from "./executor/walker.ts";
import { planCommand } from "./plans/command.ts";
import { planEndpoints } from "./plans/endpoints.ts";
import { draftTool } from "./plans/proposing.ts";
import { CHECK, DRAFT } from "./plans/store.ts";
import { coreExecute } from "./plans/tool.ts";
import { skillEndpoints } from "./skills/endpoints.ts";
import { planData } from "./plans/keeping.ts";

const BRIEF =
  "You are doing one part of a plan that the user accepted. Your final answer is passed on as it is, so give only what your part asks for. Nobody can answer questions.";

export const intent: Plugin = {
name: "intent",
tools: [coreExecute],
commands: [planCommand],
runKinds: [planRuns],
jobs: [walkJob, deadlineJob],
data: planData,
on: { prepareTurn: equip },
http: { endpoints: [...planEndpoints, ...skillEndpoints] },
};

function equip({ conversation }: TurnContext): Equipment | undefined {
  if (conversation.channel !== PLAN_CHANNEL) return undefined;
  const { node } = placeOf(conversation);
  if (node === DRAFT) return { tools: [draftTool] };
  return node === CHECK ? { tools: [checkTool] } : { instructions: BRIEF };
}
