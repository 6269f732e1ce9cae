import type { Intent } from "../../compiler/intent.ts";
import type { FailureMode, PlanSkill } from "../../script/skill.ts";
import type { Outline, PlanNode } from "./outline.ts";

/** All that decides what a plan does. The owner accepts its hash, and it runs from its copy in the journal. */
export interface PlanDocument extends Outline {
  /** So that the hash tells nothing of the words. */
  salt: string;
  at: number;
  intent: Intent;
  /** How many of the user's answers and corrections went into it. */
  rounds: number;
  /** In tokens. */
  budget: number;
  /** What their sub-skills tell sub-agents, by node. */
  briefs: { node: string; text: string }[];
  skill: Pick<PlanSkill, "tags"> & { failureModes: FailureMode[] };
  /** The pinned tools that only read, and so can be tried again unasked. */
  reading: string[];
}

/** In tokens. */
const ALLOWANCES: Partial<Record<PlanNode["kind"], number>> = { step: 40_000, sub_dispatch: 200_000 };

/** What a plan may cost, unless the user names a budget. */
export function estimatePlanCost({ nodes }: Pick<Outline, "nodes">): number {
  return nodes.reduce((sum, { kind }) => sum + (ALLOWANCES[kind] ?? 0), 0);
}
