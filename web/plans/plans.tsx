import type { ReactNode } from "react";
import type { Output } from "../api/routes.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { Field } from "../ui/field.tsx";
import { formatLabel } from "../ui/format.ts";
import { openDialog } from "../ui/overlays.tsx";
import { Badge } from "../ui/page.tsx";

export type Plan = Output<"GET /api/plans/{id}">;
export type PlanNode = NonNullable<Plan["document"]>["nodes"][number];
export type Progress = Plan["progress"][number];

/** Labels for the statuses of plans and of their nodes. */
const STATUSES: Record<string, [words: string, tone?: "good" | "caution" | "bad"]> = {
  proposed: ["Waiting for you", "caution"],
  clarifying: ["Being clarified", "caution"],
  waiting: ["Waiting for you", "caution"],
  asking: ["Waiting for you", "caution"],
  held: ["Waiting for you", "caution"],
  approving: ["Needs approval in chat", "caution"],
  halted: ["Halted", "caution"],
  "on-hold": ["On hold"],
  executing: ["Running"],
  stumbled: ["Did not work", "bad"],
  completed: ["Done", "good"],
  done: ["Done", "good"],
  failed: ["Failed", "bad"],
};

export function Status({ status }: { status: string }): ReactNode {
  const [words, tone] = STATUSES[status] ?? [formatLabel(status)];
  return <Badge tone={tone}>{words}</Badge>;
}

export function askFor(title: string, label: string, send: (text: string) => Promise<unknown>): void {
  openDialog((onClose) => (
    <FormDialog title={title} submit="Send" onSubmit={({ text = "" }) => send(text)} onClose={onClose}>
      <Field label={label} name="text" rows={3} isRequired autoFocus />
    </FormDialog>
  ));
}
