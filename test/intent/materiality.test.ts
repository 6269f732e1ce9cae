import { expect, test } from "vitest";
import { materialChanges } from "../../src/intent/plans/document/materiality.ts";
import { Outline } from "../../src/intent/plans/document/outline.ts";
import { agent, gate, outline, step, use } from "../support/outlines.ts";

const HOUR = 3_600_000;
const inHours = (hours) => new Date(hours * HOUR).toISOString();
const pin = (server, tool, schemaHash = "1") => ({
  uri: `matrix://tool/mcp/${server}/${tool}@1`,
  name: `${server}__${tool}`,
  schemaHash,
});
const RULE = { statement: "No attachments", hard: true };

const PARTS = {
  facts: step("facts"),
  write: step("write", "From {{output:facts}}"),
  helper: agent("helper", "Look around", { tools: ["post__send"], scope: ["fact"] }),
  ok: gate("ok"),
  send: use("send", "post__send", { to: "ada@example.org", text: "{{output:write}}" }),
  sum: step("sum"),
};

function documentWith({ parts = {}, budget = 1000, briefs = [], frame = {}, ...intent } = {}) {
  return {
    ...Outline.parse(outline(...Object.values({ ...PARTS, ...parts }).filter(Boolean))),
    ...{ at: 0, budget, briefs },
    intent: {
      frame: { constraints: [RULE], criteria: ["Sent", "Polite"], ...frame },
      tools: [pin("post", "send"), pin("fax", "send")],
      deadline: inHours(100),
      compiledWith: { skill: { hash: "1" } },
      ...intent,
    },
  };
}

const changesFor = (edit) => materialChanges(documentWith(), documentWith(edit));
const altered = (id, changes) => ({ parts: { [id]: { ...PARTS[id], ...changes } } });

test("a changed recipient is material, and shows as the difference", () => {
  expect(
    changesFor(altered("send", { arguments: { ...PARTS.send.arguments, to: "eve@example.org" } })),
  ).toEqual([
    { what: 'The argument "to" of send changes', before: '"ada@example.org"', after: '"eve@example.org"' },
  ]);
});

test.for([
  ["The budget in tokens rises", { budget: 1101 }],
  ["The cost in tokens rises", { parts: { more: step("more") } }],
  ["A sub-agent is added", { parts: { more: agent("more", "Help") } }],
  ["The scope of helper changes", altered("helper", { scope: ["fact", "goal"] })],
  ["The tools of helper changes", altered("helper", { tools: [] })],
  ["The task of helper changes", altered("helper", { task: "Look further" })],
  ["The instructions of helper change", { briefs: [{ node: "helper", text: "Be bold" }] }],
  ["A tool server is added", altered("send", { tool: "fax__send" })],
  ["The tool post__send has changed", { tools: [pin("post", "send", "2")] }],
  [
    "A call to post__send is added",
    { parts: { again: use("again", "post__send", { to: "eve@example.org" }) } },
  ],
  [
    'The argument "cc" of send changes',
    altered("send", { arguments: { ...PARTS.send.arguments, cc: "eve" } }),
  ],
  ["The prompt of write changes", altered("write", { prompt: "Rudely" })],
  ["The prompt of facts changes", altered("facts", { prompt: "Invent some" })],
  ["The question of ok changes", altered("ok", { question: "Is the sky blue?" })],
  ["send no longer waits for the gate ok", { parts: { ok: undefined } }],
  ["send no longer waits for the gate ok", { parts: { ok: step("ok") } }],
  ["send no longer waits for the gate ok", { parts: { ok: undefined, last: PARTS.ok } }],
  ["A hard constraint is loosened", { frame: { constraints: [{ ...RULE, hard: false }] } }],
  ["send no longer waits for helper", { parts: { helper: undefined } }],
  ["send no longer waits for helper", { parts: { helper: undefined, last: PARTS.helper } }],
  ["The skill has changed", { compiledWith: { skill: { hash: "2" } } }],
  ["A hard constraint is loosened", { frame: { constraints: [] } }],
  ["The success criteria change", { frame: { criteria: ["Sent"] } }],
  ["The deadline moves", { deadline: inHours(126) }],
  ["The deadline moves", { deadline: inHours(74) }],
  ["The deadline moves", { deadline: null }],
])("material: %s", ([what, edit]) => {
  expect(changesFor(edit).map((change) => change.what)).toContain(what);
});

test.for([
  ["a budget a tenth higher", { budget: 1100 }],
  ["a deadline a quarter later", { deadline: inHours(125) }],
  ["a new title", altered("send", { title: "Post it" })],
  [
    "arguments in another order",
    altered("send", { arguments: { text: "{{output:write}}", to: "ada@example.org" } }),
  ],
  ["a step that feeds no call", altered("sum", { prompt: "In French" })],
  ["a dropped call that no other waited for", { parts: { send: undefined } }],
  ["one more gate", { parts: { more: gate("more") } }],
  ["one more hard constraint", { frame: { constraints: [RULE, { statement: "Short", hard: true }] } }],
  ["criteria in another order", { frame: { criteria: ["Polite", "Sent"] } }],
])("not material: %s", ([, edit]) => {
  expect(changesFor(edit)).toEqual([]);
});
