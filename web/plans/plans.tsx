import type { ReactNode } from "react";
import { change, url } from "../api/reads.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { Field } from "../ui/field.tsx";
import { formatLabel } from "../ui/format.ts";
import { openDialog } from "../ui/overlays.tsx";
import { Badge } from "../ui/page.tsx";

export interface Listed {
  id: string;
  title: string;
  state: string;
  status: string;
  conversation: string;
  at: string;
}

export type PlanNode = { id: string } & (
  | { kind: "sequential" | "parallel"; children: string[] }
  | { kind: "step"; title: string; prompt: string }
  | { kind: "tool_call"; title: string; tool: string; arguments: Record<string, unknown> }
  | {
      kind: "sub_dispatch";
      title: string;
      task: string;
      tools: string[];
      scope: string[];
      skill?: string | null;
    }
  | { kind: "gate"; title: string; question: string; expects: "confirmation" | "text"; options: string[] }
);

export interface Progress {
  node: string;
  state: string;
  attempts: number;
  output: string;
  skippable: boolean;
}

export interface Plan extends Listed {
  request: string;
  drafting: boolean;
  imported: boolean;
  questions: { prompt: string; options: string[] }[];
  hash?: string;
  document?: {
    root: string;
    nodes: PlanNode[];
    budget: number;
    intent: {
      prose: string;
      frame: { criteria: string[]; constraints: { statement: string; hard: boolean }[] };
      deadline: string | null;
      compiledWith: { skill: { id: string; version: string } };
    };
  };
  amended: boolean;
  changes: { what: string; before?: string; after?: string }[];
  progress: Progress[];
  spent: number;
  note?: string;
  envelopes: { act: string; to: string; by: string; at: string; key: string; signature: string }[];
}

/** Of plans and of their nodes. */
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

export function act({ id }: Listed, action: string, body: object = {}): Promise<unknown> {
  return change(`${url`/api/plans/${id}`}/${action}`, { body });
}

export function askFor(title: string, label: string, send: (text: string) => Promise<unknown>): void {
  openDialog((onClose) => (
    <FormDialog title={title} submit="Send" onSubmit={({ text = "" }) => send(text)} onClose={onClose}>
      <Field label={label} name="text" rows={3} isRequired autoFocus />
    </FormDialog>
  ));
}
