import { expect, test } from "vitest";
import { extractJson, extractJsonObject } from "../../src/agent/client/json-answer.ts";

test.for([
  ['```json\n{"to": ["a"]}\n```', { to: ["a"] }],
  ['Here they are: [{"to": "a"}]', [{ to: "a" }]],
  ['As [1] says: {"to": "a"}', { to: "a" }],
  ['<think>Maybe {"to": "b"}</think>{"to": "a"}', { to: "a" }],
  ["There is none.", undefined],
])("the JSON in %j is found", ([text, value]) => {
  expect(extractJson(text)).toEqual(value);
});

test("an object is found although the model put it into a list", () => {
  expect(extractJsonObject('[{"memories": []}]')).toEqual({ memories: [] });
});
