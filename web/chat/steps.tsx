import { memo, type ReactNode, useState } from "react";
import { Icon } from "../ui/icon.tsx";
import { Literal } from "../ui/literal.tsx";
import type { Step } from "./reply.ts";

const MAX_UNFOLDED = 4;

interface Props {
  steps: Step[];
  ended: boolean;
}

/** A run's steps. A long list collapses to a count, plus the latest step while the run lasts. */
export const Steps = memo(({ steps, ended }: Props): ReactNode => {
  const [open, setOpen] = useState(false);
  const lines = (some: Step[]): ReactNode =>
    some.map((step, index) => <StepLine key={index} step={step} ended={ended} />);
  if (steps.length <= MAX_UNFOLDED) return lines(steps);
  return (
    <>
      <details className="steps" onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary className="aside">
          <Icon name="steps" /> {tally(steps, ended)} <Icon name="more" />
        </summary>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so a keyboard must reach it */}
        {open && <div tabIndex={0}>{lines(steps)}</div>}
      </details>
      {!ended && lines(steps.slice(-1))}
    </>
  );
});

function tally(steps: Step[], ended: boolean): string {
  const outcomes = steps.flatMap((step) =>
    step.kind === "call" ? (step.outcome ?? (ended ? "unknown" : "running")) : [],
  );
  const remarks = Object.entries({ error: "failed", unknown: "interrupted", waiting: "held for approval" })
    .map(([outcome, words]) => ({ words, count: outcomes.filter((one) => one === outcome).length }))
    .flatMap(({ words, count }) => (count > 0 ? `${count} ${words}` : []));
  return [`${outcomes.length} tool calls`, ...remarks].join(", ");
}

function StepLine({ step, ended }: { step: Step; ended: boolean }): ReactNode {
  if (step.kind === "compaction") {
    return (
      <p className="aside step">
        <Icon name="fold" />
        <span>{step.restart ? "Started afresh from a summary" : "Summarised earlier work to make room"}</span>
      </p>
    );
  }
  const { surface, doing, done, subject, outcome } = step;
  const lines = {
    running: [surface, `${doing}…`],
    ok: [surface, done],
    waiting: ["shield", `${doing} was held for approval`],
    error: ["notice", `${doing} failed`],
    unknown: ["notice", `${doing} was interrupted`],
  } as const;
  const [icon, text] = lines[outcome ?? (ended ? "unknown" : "running")];
  return (
    <p className="aside step">
      <Icon name={icon} />
      <span>
        <Literal text={subject ? `${text} · ${subject}` : text} />
      </span>
    </p>
  );
}
