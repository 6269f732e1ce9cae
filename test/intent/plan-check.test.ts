import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { remedyFor } from "../../src/intent/executor/failures.ts";
import { checkOutline } from "../../src/intent/plans/document/check.ts";
import { getLeaves, Outline } from "../../src/intent/plans/document/outline.ts";
import { fillArguments } from "../../src/intent/plans/document/references.ts";
import { agent, outline, step, use } from "../support/outlines.ts";

const tools = [
  { name: "send", description: "", parameters: z.object({ to: z.email(), copies: z.int().optional() }) },
  { name: "spawn_subagents", description: "", parameters: z.object({}) },
];
const check = (given, started = []) =>
  checkOutline(Outline.parse(given), { tools, reads: ["fact"], subSkills: [], started });
const branch = (id, ...children) => ({ id, kind: "sequential", children });
const tree = (...nodes) => ({ title: "A plan", root: nodes[0].id, nodes });
const nested = (levels) => (levels === 0 ? 1 : [nested(levels - 1)]);

describe("a model's plan", () => {
  test("may take earlier outputs where a checked value would be", () => {
    const send = use("b", "send", { to: "{{output:a.to}}", copies: "{{output:c.n}}" });
    expect(check(outline([step("a"), step("c")], send))).toEqual([]);
  });

  test.for([
    ['uses the tool "wipe", which the skill does not pin', outline(use("a", "wipe"))],
    ['uses the tool "wipe", which the skill does not pin', outline(agent("a", "Go", { tools: ["wipe"] }))],
    ["hands on work only with sub_dispatch", outline(use("a", "spawn_subagents"))],
    ["It has a cycle: a > b > a", tree(branch("a", "b"), branch("b", "a"))],
    ['There is no node "b"', tree(branch("a", "b"))],
    ['"b" is in the plan twice', tree(branch("a", "b", "b"), step("b"))],
    ['Two nodes have the id "a"', tree(step("a"), step("a"))],
    ['"b" cannot be reached', tree(step("a"), step("b"))],
    [
      '"n8" is nested over 8 levels',
      tree(...Array.from({ length: 8 }, (_, n) => branch(`n${n}`, `n${n + 1}`)), step("n8")),
    ],
    ["nest over 16 levels", outline(use("a", "send", { to: nested(20) }))],
    ["longer than 200000", outline(use("a", "send", { to: "x".repeat(200_000) }))],
    ['needs the output of "z", and no node gives that', outline(step("a", "{{output:z}}"))],
    ['"b", which does not finish before it', outline(step("a", "{{output:b}}"), step("b"))],
    ['"b", which does not finish before it', outline([step("b"), step("a", "{{output:b}}")])],
    ['"a", which does not finish before it', outline(step("a", "{{output:a}}"))],
    ['is missing the argument "to" of send', outline(use("a", "send"))],
    [
      "has a wrong argument for send: to",
      outline(step("a"), use("b", "send", { to: "Ada", copies: "{{output:a}}" })),
    ],
    ["memories of the type goal", outline(agent("a", "Go", { scope: ["goal"] }))],
    ['sub-skill "other"', outline(agent("a", "Go", { skill: "other" }))],
    ['The result "root" is not', { ...outline(step("a")), result: "root" }],
  ])("is refused: %s", ([fault, given]) => {
    expect(check(given)).toEqual([expect.stringContaining(fault)]);
  });

  test("cannot change or drop what has started", () => {
    const faults = check(outline(step("a", "Otherwise"), step("c")), [step("a"), step("b"), step("c")]);
    expect(faults).toEqual(["a", "b"].map((id) => `"${id}" has already started, so it must stay as it is.`));
  });

  test("has a fault, or else an order in which each leaf runs once", async () => {
    const id = fc.constantFrom("a", "b", "c", "d");
    const kind = fc.constantFrom("sequential", "parallel", "step", "step");
    const nodes = fc.array(fc.record({ kind, children: fc.array(id, { minLength: 1, maxLength: 2 }) }), {
      minLength: 1,
      maxLength: 4,
    });
    let sound = 0;
    await fc.assert(
      fc.property(nodes, (shapes) => {
        const given = tree(...shapes.map((shape, n) => ({ ...step("abcd"[n]), ...shape })));
        if (check(given).length > 0) return;
        sound += 1;
        const order = getLeaves(Outline.parse(given));
        const ids = order.map(({ leaf }) => leaf.id);
        expect(ids.toSorted()).toEqual(
          given.nodes.filter((node) => node.kind === "step").map((node) => node.id),
        );
        for (const [n, { after }] of order.entries())
          expect(after.isSubsetOf(new Set(ids.slice(0, n)))).toBe(true);
      }),
      { seed: 8, numRuns: 1000 },
    );
    expect(sound).toBeGreaterThan(50);
  });
});

describe("outputs", () => {
  const outputs = (id) =>
    ({ a: 'Here:\n```json\n{"n":2,"to":["x"]}\n```', b: '","cc":"{{output:a}} $&' })[id];

  test("keep their type as a whole value, and stay text inside one", () => {
    const given = { n: "{{output:a.n}}", line: "{{ output:a.to.0 }} and {{output:b}}", key: "{{secret:K}}" };
    expect(JSON.parse(fillArguments(given, outputs))).toEqual({
      n: 2,
      line: `x and ${outputs("b")}`,
      key: "{{secret:K}}",
    });
  });

  test.for(["a.missing", "a.constructor", "b.n"])("have no %s", (path) => {
    expect(() => fillArguments({ n: `{{output:${path}}}` }, outputs)).toThrow("has no");
  });
});

test.for([
  ["look", "tool_failure", "retry", 1, "retry"],
  ["look", "tool_failure", "retry", 3, "fail"],
  ["send", "tool_failure", "retry", 1, "gate"],
  ["look", "tool_failure", "gate", 1, "gate"],
  ["look", "out_of_budget", "retry", 1, "fail"],
  ["look", "policy_violation", undefined, 1, "fail"],
  ["send", "outcome_unknown", undefined, 1, "gate"],
])(
  "when %s meets %s and the skill says %s, attempt %i leads to %s",
  ([id, mishap, action, attempt, remedy]) => {
    const failureModes = action ? [{ reason: mishap, action }] : [];
    const document = {
      nodes: [use("look", "look"), use("send", "send")],
      reading: ["look"],
      skill: { failureModes },
    };
    expect(remedyFor(document, { id, mishap, attempt }).action).toBe(remedy);
  },
);
