import { z } from "zod";
import {
  type Actor,
  createControlEndpoint,
  endpoint,
  getConfig,
  JobRunResponse,
  type Plugin,
  portable,
  readJobHistory,
  Timestamp,
  timestamp,
} from "../../actor/index.ts";
import {
  AUTOMATRIX_ID,
  AUTOMATRIX_STATES,
  automatrixSection,
  automatrixTrigger,
  dismiss,
  dismissAll,
  getAutomatrixState,
  lookJob,
  lookNow,
  opportunityEraser,
  readAutomatrixBudget,
  restartAutomatrix,
  wakeAutomatrix,
} from "./automatrix.ts";
import { automatrixCommand } from "./command.ts";
import {
  addOpportunity,
  isOpportunityOpen,
  listOpportunities,
  OpportunityTask,
  openQueue,
  opportunityMerger,
  Value,
} from "./queue.ts";
import { lastSeen } from "./scan.ts";
import { OPPORTUNITY_STATUSES, type Opportunity, opportunities } from "./tables.ts";
import { automatrixTool } from "./tool.ts";
import { undoableOpportunity } from "./undo.ts";

const Shown = z.object({
  id: z.string(),
  task: z.string(),
  value: z.int(),
  status: z.enum(OPPORTUNITY_STATUSES),
  at: Timestamp,
});

const Status = z.object({
  state: z.enum(AUTOMATRIX_STATES),
  runsLeft: z.int().describe("Until midnight UTC"),
  queue: z.array(Shown).describe("In the order that they are worked on"),
  earlier: z.array(Shown).describe("Newest first"),
  runs: z.array(JobRunResponse).describe("Newest first"),
});

const control = createControlEndpoint(AUTOMATRIX_ID, Status, readAutomatrixStatus);

export const automatrix: Plugin = {
  name: "automatrix",
  config: [automatrixSection],
  triggers: [automatrixTrigger],
  jobs: [lookJob],
  commands: [automatrixCommand],
  data: {
    tables: [
      portable(opportunities, {
        erase: opportunityEraser,
        merge: opportunityMerger,
        adapt: (row) => (row.status === "running" ? { ...row, status: "queued" as const } : row),
      }),
    ],
    kv: [lastSeen],
    undo: [undoableOpportunity],
  },
  on: {
    maintenance: wakeAutomatrix,
    // Jobs do not get the tool, or they could queue more work without end.
    prepareTurn: ({ actor, job }) =>
      !job && getConfig(actor, automatrixSection).enabled ? { tools: [automatrixTool] } : undefined,
  },
  http: {
    endpoints: [
      control("get", "", "Read the state of Automatrix, its queue and its latest runs"),
      control("post", "/run", "Look for something to do now, within today's allowance", lookNow),
      control("post", "/resume", "Start Automatrix again after it has paused", restartAutomatrix),
      control("delete", "/queue", "Dismiss the whole queue", dismissAll),
      endpoint({
        method: "post",
        path: "/api/automatrix/queue",
        summary: "Add something to the queue",
        body: z.strictObject({ task: OpportunityTask, value: Value }),
        status: 201,
        response: Shown,
        run(actor, { body }) {
          const added = addOpportunity(actor.db, { ...body, untrusted: false });
          wakeAutomatrix(actor);
          return show(added);
        },
      }),
      endpoint({
        method: "delete",
        path: "/api/automatrix/queue/{id}",
        summary: "Dismiss an opportunity, and stop its run if that has begun",
        params: z.object({ id: z.string().max(100) }),
        response: Status,
        run(actor, { params }) {
          dismiss(actor, params.id);
          return readAutomatrixStatus(actor);
        },
      }),
    ],
  },
};

function readAutomatrixStatus(actor: Actor): z.infer<typeof Status> {
  const { db } = actor;
  return {
    state: getAutomatrixState(actor),
    runsLeft: readAutomatrixBudget(actor).runsLeft,
    queue: openQueue(db).map(show),
    earlier: listOpportunities(db)
      .filter((each) => !isOpportunityOpen(each))
      .map(show),
    runs: readJobHistory(actor, AUTOMATRIX_ID),
  };
}

function show({ id, task, value, status, at }: Opportunity): z.infer<typeof Shown> {
  return { id, task, value, status, at: timestamp(at) };
}
