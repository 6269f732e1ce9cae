import type { ReactNode } from "react";
import type { Output } from "../api/routes.ts";
import { dotted, formatDateTime } from "../ui/format.ts";
import { Badge, Row } from "../ui/page.tsx";
import { List } from "../ui/parts.tsx";

type Run = Output<"GET /api/heartbeat">["runs"][number];

const STATUSES: Record<string, [words: string, tone?: "good" | "caution" | "bad"]> = {
  on: ["On", "good"],
  off: ["Off"],
  empty: ["Nothing to check", "caution"],
  paused: ["Paused", "caution"],
  finished: ["Finished"],
  queued: ["Queued"],
  running: ["Running", "caution"],
  waiting: ["Waiting for you", "caution"],
  completed: ["Done", "good"],
  done: ["Done", "good"],
  quiet: ["Nothing to report"],
  skipped: ["Skipped"],
  stopped: ["Stopped"],
  dismissed: ["Dismissed"],
  expired: ["Expired"],
  incomplete: ["Incomplete", "bad"],
  failed: ["Failed", "bad"],
};

/** A badge for the status of a job or a run. */
export function Status({ status }: { status: string }): ReactNode {
  const [words, tone] = STATUSES[status] ?? [status];
  return <Badge tone={tone}>{words}</Badge>;
}

export function Runs({ runs }: { runs: Run[] }): ReactNode {
  return (
    <List label="Runs" items={runs} empty={<p className="detail">It has not run yet.</p>}>
      {({ status, at, late, reason, notes = [] }, index) => (
        <Row
          key={index}
          title={formatDateTime(at)}
          detail={dotted(late && "Made up for after a delay", reason, ...notes)}
        >
          <Status status={status} />
        </Row>
      )}
    </List>
  );
}
