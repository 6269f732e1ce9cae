// Which changes to an accepted plan need the owner to accept it again.
import { isDeepStrictEqual } from "node:util";
import { isAlike } from "./check.ts";
import { estimatePlanCost, type PlanDocument } from "./document.ts";
import { getLeaves, getNodeTools, isLeaf, type Placed, type PlanLeaf } from "./outline.ts";
import { getLeafSources } from "./references.ts";

export interface MaterialChange {
  what: string;
  /** Both are JSON. */
  before?: string | undefined;
  after?: string | undefined;
}

const COST_MARGIN = 0.1;
const DEADLINE_MARGIN = 0.25;

/** `accepted` is what the owner last accepted, so that small changes cannot add up unseen. */
export function materialChanges(accepted: PlanDocument, next: PlanDocument): MaterialChange[] {
  return [costs, skill, tools, nodes, constraints, criteria, deadline].flatMap((compare) =>
    compare(accepted, next),
  );
}

function change(what: string, before?: unknown, after?: unknown): MaterialChange {
  return { what, before: JSON.stringify(before), after: JSON.stringify(after) };
}

function costs(accepted: PlanDocument, next: PlanDocument): MaterialChange[] {
  const rises = (what: string, before: number, after: number): MaterialChange | undefined =>
    after > before * (1 + COST_MARGIN) ? change(what, before, after) : undefined;
  const rise =
    rises("The budget in tokens rises", accepted.budget, next.budget) ??
    rises("The cost in tokens rises", estimatePlanCost(accepted), estimatePlanCost(next));
  return rise ? [rise] : [];
}

/** The skill decides what sub-agents may read, and what is tried again unasked. */
function skill(accepted: PlanDocument, next: PlanDocument): MaterialChange[] {
  const [before, after] = [accepted, next].map(({ intent }) => intent.compiledWith.skill.hash);
  return before === after ? [] : [change("The skill has changed")];
}

function tools(accepted: PlanDocument, next: PlanDocument): MaterialChange[] {
  const used = ({ intent, nodes }: PlanDocument): PlanDocument["intent"]["tools"] =>
    intent.tools.filter(({ name }) => nodes.flatMap(getNodeTools).includes(name));
  const servers = (document: PlanDocument): Set<string> =>
    new Set(used(document).flatMap(({ uri }) => /^matrix:\/\/tool\/mcp\/([^/]+)/.exec(uri)?.[1] ?? []));
  const known = new Map(used(accepted).map(({ name, schemaHash }) => [name, schemaHash]));
  return [
    ...[...servers(next).difference(servers(accepted))].map((name) =>
      change("A tool server is added", undefined, name),
    ),
    ...used(next)
      .filter(({ name, schemaHash }) => (known.get(name) ?? schemaHash) !== schemaHash)
      .map(({ name }) => change(`The tool ${name} has changed`)),
  ];
}

/** What acts, what decides the words that it acts with, and the gates and other acts that stand before it. */
function nodes(accepted: PlanDocument, next: PlanDocument): MaterialChange[] {
  const before = new Map(getLeaves(accepted).map((placed) => [placed.leaf.id, placed]));
  const now = getLeaves(next);
  const weighty = new Set<string>();
  for (const { leaf } of now.toReversed()) {
    if (acts(leaf) || leaf.kind === "gate" || weighty.has(leaf.id))
      for (const id of [leaf.id, ...getLeafSources(leaf)]) weighty.add(id);
  }
  const briefOf = ({ briefs }: PlanDocument, id: string): string | undefined =>
    briefs.find(({ node }) => node === id)?.text;
  return now
    .filter(({ leaf }) => weighty.has(leaf.id))
    .flatMap((placed) => {
      const { id } = placed.leaf;
      const old = before.get(id);
      if (!old) return added(placed.leaf);
      const briefs = [briefOf(accepted, id), briefOf(next, id)];
      return [
        ...altered(old.leaf, placed.leaf),
        ...(briefs[0] === briefs[1] ? [] : [change(`The instructions of ${id} change`, ...briefs)]),
        ...(acts(placed.leaf) ? [...awaited(old, accepted).difference(awaited(placed, next))] : []).map(
          (what) => change(`${id} no longer waits for ${what}`),
        ),
      ];
    });
}

function acts({ kind }: PlanLeaf): boolean {
  return kind === "tool_call" || kind === "sub_dispatch";
}

/** A new step or gate matters only through the changed node that takes its output. */
function added(leaf: PlanLeaf): MaterialChange[] {
  if (leaf.kind === "tool_call")
    return [change(`A call to ${leaf.tool} is added`, undefined, leaf.arguments)];
  return leaf.kind === "sub_dispatch" ? [change("A sub-agent is added", undefined, leaf.task)] : [];
}

function altered(before: PlanLeaf, after: PlanLeaf): MaterialChange[] {
  if (isAlike(before, after)) return [];
  const fieldsOf = ({ title: _, ...leaf }: PlanLeaf): Map<string, unknown> =>
    new Map(
      Object.entries(leaf).flatMap(([key, value]): [string, unknown][] =>
        key === "arguments"
          ? Object.entries(value).map(([name, given]) => [`argument ${JSON.stringify(name)}`, given])
          : [[key, value]],
      ),
    );
  const [old, now] = [fieldsOf(before), fieldsOf(after)];
  return [...new Set([...old.keys(), ...now.keys()])]
    .filter((field) => !isDeepStrictEqual(old.get(field), now.get(field)))
    .map((field) => change(`The ${field} of ${after.id} changes`, old.get(field), now.get(field)));
}

function awaited({ after }: Placed, { nodes }: PlanDocument): Set<string> {
  const earlier = nodes.filter(isLeaf).filter(({ id }) => after.has(id));
  return new Set([
    ...earlier.filter(({ kind }) => kind === "gate").map(({ id }) => `the gate ${id}`),
    ...earlier.filter(acts).map(({ id }) => id),
  ]);
}

function constraints(accepted: PlanDocument, next: PlanDocument): MaterialChange[] {
  const hard = ({ intent }: PlanDocument): Set<string> =>
    new Set(intent.frame.constraints.filter(({ hard }) => hard).map(({ statement }) => statement));
  return [...hard(accepted).difference(hard(next))].map((statement) =>
    change("A hard constraint is loosened", statement),
  );
}

function criteria(accepted: PlanDocument, next: PlanDocument): MaterialChange[] {
  const [before, after] = [accepted, next].map(({ intent }) => intent.frame.criteria);
  return isDeepStrictEqual(new Set(before), new Set(after))
    ? []
    : [change("The success criteria change", before, after)];
}

/** By over a quarter of the time that the accepted plan allowed. */
function deadline(accepted: PlanDocument, next: PlanDocument): MaterialChange[] {
  const [before, after] = [accepted.intent.deadline, next.intent.deadline];
  const isNear =
    before && after
      ? Math.abs(Date.parse(after) - Date.parse(before)) <=
        (Date.parse(before) - accepted.at) * DEADLINE_MARGIN
      : before === after;
  return isNear ? [] : [change("The deadline moves", before ?? undefined, after ?? undefined)];
}
