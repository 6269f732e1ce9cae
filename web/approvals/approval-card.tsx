import "./approval-card.css";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useRef, useState } from "react";
import { Button } from "react-aria-components";
import { Icon } from "../ui/icon.tsx";
import { Literal } from "../ui/literal.tsx";
import { type Decision, decide, type PlacedApproval } from "./approvals.ts";

const SETTLED = {
  approved: ["done", "Allowed"],
  denied: ["close", "Denied"],
  expired: ["clock", "Expired without being run"],
} as const;

/** The card never takes the focus, so a keystroke meant for the message box cannot approve a call. */
export function ApprovalCard({ approvals }: { approvals: [PlacedApproval, ...PlacedApproval[]] }): ReactNode {
  const [approval] = approvals;
  const { state, tool, destination, channel, job } = approval;
  const several = approvals.length > 1;
  const [unticked, setUnticked] = useState<ReadonlySet<string>>(new Set());
  const ticked = approvals.filter(({ id }) => !several || !unticked.has(id));
  const grantable = ticked.length > 0 && ticked.every((each) => each.grantable);
  const card = useRef<HTMLFieldSetElement>(null);
  const deciding = useMutation({
    mutationFn: (decision: Decision) =>
      decide(approvals.map((each) => ({ ...each, decision: ticked.includes(each) ? decision : "deny" }))),
  });
  const choice = (decision: Decision, label: string, look = "outlined"): ReactNode => (
    <Button
      className={`button ${look}`}
      isPending={deciding.isPending}
      isDisabled={decision !== "deny" && ticked.length === 0}
      onPress={() => {
        // Move the focus first, since the buttons are about to be removed.
        card.current?.focus({ preventScroll: true });
        deciding.mutate(decision);
      }}
    >
      {label}
    </Button>
  );

  return (
    <fieldset
      ref={card}
      className={`approval ${state}`}
      aria-label={`Approval of ${approvals.map((each) => each.tool).join(", ")}`}
      tabIndex={-1}
    >
      {state === "pending" ? (
        <>
          <p className="heading">
            <Icon name="shield" />{" "}
            {several ? `Allow these ${approvals.length} actions?` : "Allow this action?"}
          </p>
          {approvals.map((each, position) => (
            <div key={each.id} className="call">
              {several && (
                <label>
                  <input
                    type="checkbox"
                    checked={!unticked.has(each.id)}
                    onChange={() => setUnticked(unticked.symmetricDifference(new Set([each.id])))}
                  />
                  Action {position + 1}
                </label>
              )}
              <Call approval={each} />
            </div>
          ))}
          <div className="choices">
            {choice("once", allowLabel(ticked.length, approvals.length), "primary")}
            {grantable &&
              choice(
                "always",
                several
                  ? "Always for these"
                  : destination
                    ? "Always for this destination"
                    : "Always for this tool",
              )}
            {choice("deny", several ? "Deny all" : "Deny")}
          </div>
          <p className="aside">
            {grantable &&
              `“Always” allows any arguments${channel === "task" || job ? ", in this task only" : ""}. `}
            Expires{" "}
            {new Date(approval.expiresAt).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}.
          </p>
        </>
      ) : (
        <details>
          <summary className="aside">
            <Icon name={SETTLED[state][0]} />
            <span>
              {SETTLED[state][1]}: <Literal text={tool} />
            </span>
            <Icon name="more" />
          </summary>
          <Call approval={approval} />
        </details>
      )}
      {deciding.error && (
        <p role="alert" className="fault">
          {deciding.error.message}
        </p>
      )}
    </fieldset>
  );
}

function allowLabel(ticked: number, all: number): string {
  if (all === 1) return "Allow once";
  return ticked === all ? "Allow all once" : `Allow ${ticked}, deny ${all - ticked}`;
}

function Call({ approval }: { approval: PlacedApproval }): ReactNode {
  const { task, tool, destination, reason } = approval;
  const facts = { Task: task, Tool: tool, Destination: destination, Why: reason };
  return (
    <dl>
      {Object.entries(facts).map(
        ([label, text]) =>
          text && (
            <div key={label}>
              <dt>{label}</dt>
              <dd>
                <Literal text={text} />
              </dd>
            </div>
          ),
      )}
      <div className="arguments">
        <dt>Arguments</dt>
        <dd>
          <pre>
            <Literal text={asRun(approval.arguments)} />
          </pre>
        </dd>
      </div>
    </dl>
  );
}

/** The arguments as the tool will parse them. In the raw JSON, an escape or a repeated key could hide a value. */
function asRun(json: string): string {
  try {
    return JSON.stringify(JSON.parse(json), null, 2);
  } catch {
    return json;
  }
}
