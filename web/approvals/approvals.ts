import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { cache, refresh } from "../api/cache.ts";
import type { Body, Output } from "../api/routes.ts";
import { api } from "../api/session.ts";
import { follow } from "../chat/runs.ts";
import { useTasks } from "../chat/tasks.ts";

export type Decision = Body<"POST /api/approvals/{id}">["decision"];

export type Approval = Output<"GET /api/approvals">["approvals"][number];

export interface PlacedApproval extends Approval {
  /** The conversation that shows it. */
  place: string | undefined;
  /** The id of the message that asked. */
  follows: string;
  /** The title of the background task that asked. */
  task?: string | undefined;
}

const queryKey = ["approvals"];

/** The pending approvals and the latest settled ones, oldest first. */
export function useApprovals(): { approvals: PlacedApproval[]; read: UseQueryResult } {
  const read = useQuery({
    queryKey,
    queryFn: async () =>
      (await api("GET /api/approvals", { query: { settled: "true" } })).approvals.toReversed(),
  });
  const tasks = useTasks();
  const approvals = (read.data ?? []).map((approval) => {
    const { channel, conversation, job, run } = approval;
    if (channel !== "task") return { ...approval, place: conversation, follows: job ? `job-${run}` : run };
    const task = tasks.data?.find(({ id }) => id === conversation);
    return { ...approval, place: task?.conversation, follows: `task-${run}`, task: task?.title };
  });
  return { approvals, read: tasks.failureReason ? tasks : read };
}

/** Pending approvals of one run share a card. Each answered approval is shown alone. */
export function groupApprovals(
  approvals: readonly PlacedApproval[],
): [PlacedApproval, ...PlacedApproval[]][] {
  const groups = Map.groupBy(approvals, ({ id, run, state }) => (state === "pending" ? run : id));
  return [...groups.values()].flatMap(([first, ...rest]) => (first ? [[first, ...rest]] : []));
}

/** The hash ties each answer to the call that was on screen. */
export async function decide(answers: readonly (Approval & { decision: Decision })[]): Promise<void> {
  try {
    const decisions = answers.map(({ id, hash, decision }) => ({ id, hash, decision }));
    const { approvals } = await api("POST /api/approvals", { body: { decisions } });
    cache.setQueryData<Approval[]>(queryKey, (all) =>
      all?.map((one) => approvals.find(({ id }) => id === one.id) ?? one),
    );
    if (approvals[0]?.resumedIn) void follow(approvals[0].resumedIn);
  } finally {
    // Refresh after an error too: the approval has expired, or was answered elsewhere.
    void refresh();
  }
}

/** Describes the user's decision, if this is the message that resumes a turn after an approval. */
export function decisionIn({ id, text }: { id: string; text: string }): string | undefined {
  const answers = Array.from(
    text.matchAll(/The user (approved|denied) the calls? to ([^.]+)\./g),
    ([, verb, tools]) => `${verb === "approved" ? "allowed" : verb} ${tools}`,
  );
  return id.startsWith("a_") && answers.length > 0 ? `You ${answers.join(", and ")}` : undefined;
}
