import { z } from "zod";
import { recentChanges } from "../../approvals/changes.ts";
import type { TrackedChange } from "../../approvals/tables.ts";
import { endpoint, Timestamp, timestamp } from "../../http/endpoint.ts";
import type { Plugin } from "../../interfaces/plugin.ts";
import { undoCommand } from "./command.ts";
import { requireChange, undoChange } from "./undo.ts";

const MAX_SHOWN = 200;

const ShownChange = z.object({
  id: z.string(),
  run: z.string().describe("The run that made it, itself or through a helper"),
  kind: z.string().describe("What was changed, such as `memory` or `file`"),
  ref: z.string().describe("Its id or path"),
  text: z.string().describe("The line that the user was shown, in Markdown"),
  undone: z.boolean(),
  at: Timestamp,
});

export const undo: Plugin = {
  name: "undo",
  commands: [undoCommand],
  http: {
    endpoints: [
      endpoint({
        method: "get",
        path: "/api/changes",
        summary: "List the latest changes that were made without approval after reading outside text",
        response: z.object({ changes: z.array(ShownChange) }),
        run: ({ db }) => ({ changes: recentChanges(db, MAX_SHOWN).map(show) }),
      }),
      endpoint({
        method: "post",
        path: "/api/changes/{id}/undo",
        summary: "Take a change back, unless that was done already or the thing has changed since",
        params: z.object({ id: z.string() }),
        response: ShownChange,
        run: (actor, { params }) => show(undoChange(actor, requireChange(actor.db, params.id))),
      }),
    ],
  },
};

function show({ id, run, kind, ref, text, state, at }: TrackedChange): z.infer<typeof ShownChange> {
  return { id, run, kind, ref, text, undone: state === "undone", at: timestamp(at) };
}
