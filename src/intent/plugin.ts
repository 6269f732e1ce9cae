import type { Plugin, TurnContext, TurnExtras } from "../actor/index.ts";
import { checkTool } from "./executor/outcome.ts";
import { planRuns } from "./executor/run-kind.ts";
import { PLAN_CHANNEL, parseNodeAddress } from "./executor/turns.ts";
import { deadlineJob, walkJob } from "./executor/walker.ts";
import { planCommand } from "./plans/command.ts";
import { planData } from "./plans/data-policy.ts";
import { draftTool } from "./plans/drafting/propose.ts";
import { planEndpoints } from "./plans/endpoints.ts";
import { CHECK, DRAFT } from "./plans/store.ts";
import { coreExecute } from "./plans/tool.ts";
import { skillEndpoints } from "./skills/endpoints.ts";
import { SKILLS_FOLDER } from "./skills/library.ts";

const BRIEF =
  "You are doing one part of a plan that the user accepted. Your final answer is passed on as it is, so give only what your part asks for. Nobody can answer questions.";

export const intent: Plugin = {
  name: "intent",
  tools: [coreExecute],
  commands: [planCommand],
  runKinds: [planRuns],
  jobs: [walkJob, deadlineJob],
  data: { ...planData, instructionFiles: [`${SKILLS_FOLDER}/`] },
  on: { prepareTurn: preparePlanTurn },
  http: { endpoints: [...planEndpoints, ...skillEndpoints] },
};

function preparePlanTurn({ conversation }: TurnContext): TurnExtras | undefined {
  if (conversation.channel !== PLAN_CHANNEL) return undefined;
  const { node } = parseNodeAddress(conversation);
  if (node === DRAFT) return { tools: [draftTool] };
  return node === CHECK ? { tools: [checkTool] } : { instructions: BRIEF };
}
