import { z } from "zod";
import type { Actor } from "../../actor/interfaces/actor.ts";
import { configOf } from "../../actor/config/config.ts";
import { endpoint, Timestamp, timestamp } from "../../actor/http/endpoint.ts";
import { carried } from "../../actor/interfaces/table-policy.ts";
import type { Plugin } from "../../actor/interfaces/plugin.ts";
import { controlsOf } from "../../actor/triggers/controls.ts";
import { historyOf, ShownRun } from "../../actor/triggers/history.ts";
import { automatrixSection, automatrixTrigger, budgetOf, dismiss, dismissAll, ID, lookJob, lookNow, opportunityForgetter, restart, STATES, stateOf, wake } from "./automatrix.ts";
import { automatrixCommand } from "./command.ts";
import { addOpportunity, isOpen, listOpportunities, openQueue, opportunityMover, Task, Value } from "./queue.ts";
import { lastSeen } from "./scan.ts";
import { type Opportunity, opportunities, STATUSES } from "./tables.ts";
import { automatrixTool } from "./tool.ts";
import { undoableOpportunity } from "./undo.ts";

const Shown = z.object({
  id: z.string(),
  task: z.string(),
  value: z.int(),
  status: z.enum(STATUSES),
  at: Timestamp,
});

const Status = z.object({
  state: z.enum(STATES),
  runsLeft: z.int().describe("Until midnight UTC"),
  queue: z.array(Shown).describe("In the order that they are worked on"),
  earlier: z.array(Shown).describe("Newest first"),
  runs: z.array(ShownRun).describe("Newest first"),
});

const control = controlsOf(ID, Status, statusOf);

export const automatrix: Plugin = {
name: "automatrix",
config: [automatrixSection],
triggers: [automatrixTrigger],
jobs: [lookJob],
commands: [automatrixCommand],
data: { tables: [carried(opportunities, {
erase: opportunityForgetter, merge: opportunityMover, adapt: (row) => (row.status === "running" ? { ...row, status: "queued" as const } : row) })], kv: [lastSeen], undo: [undoableOpportunity] },
on: {
maintenance: wake,
// Unattended work that could note more work would never come to rest.
prepareTurn: ({ actor, job }) =>
    !job && configOf(actor, automatrixSection).enabled ? { tools: [automatrixTool] } : undefined },
http: {
endpoints: [
    control("get", "", "Read the state of Automatrix, its queue and its latest runs"),
    control("post", "/run", "Look for something to do now, within today's allowance", lookNow),
    control("post", "/resume", "Start Automatrix again after it has paused", restart),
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
        wake(actor);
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
        return statusOf(actor);
      },
    }),
  ] },
};

function statusOf(actor: Actor): z.infer<typeof Status> {
  const { db } = actor;
  return {
    state: stateOf(actor),
    runsLeft: budgetOf(actor).runsLeft,
    queue: openQueue(db).map(show),
    earlier: listOpportunities(db)
      .filter((each) => !isOpen(each))
      .map(show),
    runs: historyOf(db, ID),
  };
}

function show({ id, task, value, status, at }: Opportunity): z.infer<typeof Shown> {
  return { id, task, value, status, at: timestamp(at) };
}
