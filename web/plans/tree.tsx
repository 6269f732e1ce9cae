import type { ReactNode } from "react";
import { change } from "../api/reads.ts";
import { Prose } from "../chat/prose.tsx";
import { dotted } from "../ui/format.ts";
import { Icon, type IconName } from "../ui/icon.tsx";
import { Literal } from "../ui/literal.tsx";
import { Act, Verbatim } from "../ui/parts.tsx";
import { askFor, type Plan, type PlanNode, type Progress, Status } from "./plans.tsx";

type Leaf = Extract<PlanNode, { title: string }>;

const ICONS: Record<Leaf["kind"], IconName> = {
  step: "edit",
  tool_call: "action",
  sub_dispatch: "agent",
  gate: "person",
};

const CHECK: Leaf = {
  id: "#check",
  kind: "step",
  title: "Check the outcome",
  prompt: "Compare what the steps gave with the success criteria.",
};

export function Tree({ plan, root, nodes }: { plan: Plan; root: string; nodes: PlanNode[] }): ReactNode {
  const draw = (id: string): ReactNode => {
    const node = nodes.find((each) => each.id === id);
    if (!node || "title" in node) return node && <LeafItem key={id} plan={plan} leaf={node} />;
    const label = node.kind === "parallel" ? "At the same time" : "In order";
    return (
      <li key={id} className="plan-branch">
        <span className="detail">{label}</span>
        <ol aria-label={label}>{node.children.map(draw)}</ol>
      </li>
    );
  };
  const top = nodes.find(({ id }) => id === root);
  return (
    <ol className="plan-tree" aria-label="Steps">
      {top?.kind === "sequential" ? top.children.map(draw) : draw(root)}
      {plan.progress.some(({ node }) => node === CHECK.id) && <LeafItem plan={plan} leaf={CHECK} />}
    </ol>
  );
}

function LeafItem({ plan, leaf }: { plan: Plan; leaf: Leaf }): ReactNode {
  const progress = plan.progress.find(({ node, state }) => node === leaf.id && state !== "pending");
  const waits = progress?.state === "asking" || progress?.state === "held";
  return (
    <li className="plan-leaf">
      <div className="plan-title">
        <Icon name={ICONS[leaf.kind]} />
        <span dir="auto">{leaf.title}</span>
        {progress && <Status status={waits && plan.status === "halted" ? "on-hold" : progress.state} />}
      </div>
      {waits && leaf.kind === "gate" ? null : <Work leaf={leaf} />}
      {waits ? (
        <div className="plan-note">
          <Prose text={progress.output} />
          {plan.status === "waiting" && <Answers plan={plan} leaf={leaf} progress={progress} />}
        </div>
      ) : (
        progress?.output && (
          <details>
            <summary>Output</summary>
            <Verbatim>{progress.output}</Verbatim>
          </details>
        )
      )}
    </li>
  );
}

/** A call is shown whole, since accepting the plan approves it. */
function Work({ leaf }: { leaf: Leaf }): ReactNode {
  if (leaf.kind === "tool_call")
    return (
      <code className="detail">
        <Literal text={`${leaf.tool} ${JSON.stringify(leaf.arguments)}`} />
      </code>
    );
  if (leaf.kind !== "sub_dispatch")
    return <p className="detail">{leaf.kind === "step" ? leaf.prompt : leaf.question}</p>;
  const { tools = [], scope = [], skill } = leaf;
  const access = [
    `Tools: ${tools.join(", ") || "none"}`,
    scope.length > 0 && `Memories: ${scope.join(", ")}`,
    !!skill && `Skill: ${skill}`,
  ];
  return <p className="detail">{dotted(leaf.task, ...access)}</p>;
}

function Answers({ plan, leaf, progress }: { plan: Plan; leaf: Leaf; progress: Progress }): ReactNode {
  const answer = (text: string): Promise<unknown> =>
    change("POST /api/plans/{id}/answer", { params: { id: plan.id }, body: { node: leaf.id, text } });
  const isOpenEnded = leaf.kind === "gate" && leaf.expects === "text";
  const button = (label: string, text = label): ReactNode => (
    <Act key={label} onPress={() => answer(text)}>
      {label}
    </Act>
  );
  return (
    <p className="plan-actions">
      {progress.state === "held" && [
        button("Try again", "retry"),
        progress.skippable && button("Skip it", "skip"),
      ]}
      {progress.state === "asking" &&
        (isOpenEnded ? leaf.options?.map((option) => button(option)) : button("Go on", "yes"))}
      {progress.state === "asking" && isOpenEnded && (
        <Act onPress={() => askFor(leaf.title, "Your answer", answer)}>Write an answer</Act>
      )}
    </p>
  );
}
