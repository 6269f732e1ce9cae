import { z } from "zod";
import {
  type Actor,
  buildTriggerButtons,
  type Command,
  type CommandAnswer,
  commandUsageError,
  createControlEndpoint,
  describeJobHistory,
  endpoint,
  firstWord,
  getConfig,
  JobRunResponse,
  type Plugin,
  portable,
  readJobHistory,
  STATE_LABELS,
  setTriggerEnabled,
  Timestamp,
  timestamp,
} from "../../actor/index.ts";
import { bulletList, inlineCode, joinParagraphs } from "../../platform/index.ts";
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
  restartAutomatrix,
  runsLeft,
  wakeAutomatrix,
} from "./automatrix.ts";
import { addOpportunity, listSettled, openQueue, opportunityMerger, Task, Value } from "./queue.ts";
import { lastSeen } from "./scan.ts";
import { OPPORTUNITY_STATUSES, type Opportunity, opportunities } from "./tables.ts";
import { automatrixTool, undoableOpportunity } from "./tool.ts";

const SHOWN_RUNS = 3;
const MAX_BUTTONS = 5;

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

const automatrixCommand: Command = {
  name: "automatrix",
  quotesStored: true,
  usage: "[on|off|run|resume|dismiss <id>|dismiss all]",
  summary: "The work that I take up unasked, and its queue",
  access: "private",
  run({ actor }, words) {
    const [verb, id] = firstWord(words.toLowerCase());
    if ((verb === "dismiss") !== (id !== "")) throw commandUsageError(automatrixCommand);
    if (verb === "run") {
      lookNow(actor);
      return "Looking now. I will write if something comes of it.";
    }
    if (verb === "on" || verb === "off") setTriggerEnabled(actor, AUTOMATRIX_ID, verb === "on");
    else if (verb === "resume") restartAutomatrix(actor);
    else if (id === "all") dismissAll(actor);
    else if (id) dismiss(actor, id);
    else if (verb) throw commandUsageError(automatrixCommand);
    if (verb === "on" && getAutomatrixState(actor) === "paused") restartAutomatrix(actor);
    return describeStatus(actor);
  },
};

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
        body: z.strictObject({ task: Task, value: Value }),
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

function describeStatus(actor: Actor): CommandAnswer {
  const { runs_per_day } = getConfig(actor, automatrixSection);
  const state = getAutomatrixState(actor);
  const queue = openQueue(actor.db);
  const runs = bulletList(describeJobHistory(actor, AUTOMATRIX_ID).slice(0, SHOWN_RUNS));
  return {
    text: joinParagraphs(
      `Automatrix ${STATE_LABELS[state]}. Runs left today: ${runsLeft(actor)} of ${runs_per_day}.`,
      queue
        .map(({ id, status, task }, index) => `${index + 1}. ${inlineCode(task)} (${id}, ${status})`)
        .join("\n") || "Nothing is queued.",
      runs && `Latest runs:\n${runs}`,
    ),
    choices: [
      ...queue
        .slice(0, MAX_BUTTONS)
        .map(({ id }, index) => ({ label: `Dismiss ${index + 1}`, command: `/automatrix dismiss ${id}` })),
      ...buildTriggerButtons(AUTOMATRIX_ID, state, "Look now"),
    ],
  };
}

function readAutomatrixStatus(actor: Actor): z.infer<typeof Status> {
  const { db } = actor;
  return {
    state: getAutomatrixState(actor),
    runsLeft: runsLeft(actor),
    queue: openQueue(db).map(show),
    earlier: listSettled(db).map(show),
    runs: readJobHistory(actor, AUTOMATRIX_ID),
  };
}

function show({ id, task, value, status, at }: Opportunity): z.infer<typeof Shown> {
  return { id, task, value, status, at: timestamp(at) };
}
