import * as fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { toWireFormat, toWireTool } from "../../src/agent/schema/wire-tools.ts";
import { getToolSchema } from "../../src/agent/tool.ts";
import "../../src/index.ts";
import { ask } from "../support/ask-provider.ts";
import { ALTERNATIVES, TYPICAL } from "../support/mcp-schemas.ts";
import { SCHEMA_FAULTS } from "../support/schema-rules.ts";
import { refuse } from "../support/scripted-model.ts";

const sources = import.meta.glob("../../src/**/*.ts", { query: "?raw", import: "default", eager: true });
const modules = import.meta.glob("../../src/**/*.ts");
const loaded = await Promise.all(
  Object.keys(sources)
    .filter((path) => /\b(tool|defineChannel)\(/.test(sources[path]))
    .map((path) => modules[path]()),
);
const builtIn = loaded
  .flatMap(Object.values)
  .flat()
  .flatMap((thing) => (Array.isArray(thing?.tools) ? thing.tools : (thing?.sendTool ?? thing)))
  .filter((thing) => thing?.parameters && thing.run);

const remote = ({ inputSchema, ...tool }) => ({ ...tool, jsonSchema: inputSchema });
const tools = [...builtIn, ...[...ALTERNATIVES, ...TYPICAL].map(remote)];
const wire = (name, style) =>
  toWireTool(
    tools.find((tool) => tool.name === name),
    style,
  ).parameters;
const rewrite = (jsonSchema, style = "full") => toWireTool({ name: "t", description: "", jsonSchema }, style);

test.each(Object.keys(SCHEMA_FAULTS))(
  "%s takes every built-in tool and typical MCP schemas",
  async (provider) => {
    expect(builtIn.length).toBeGreaterThan(20);
    const sent = (await ask(provider, { tools, windowTokens: 200_000 })).sent.tools.map(
      (tool) => tool.function,
    );
    expect(
      sent.flatMap(({ name, parameters }) =>
        SCHEMA_FAULTS[provider](parameters).map((fault) => name + fault),
      ),
    ).toEqual([]);
    for (const [position, tool] of tools.entries())
      expect(Object.keys(sent[position].parameters?.properties ?? {})).toEqual(
        expect.arrayContaining(Object.keys(getToolSchema(tool).properties ?? {})),
      );
  },
);

test("Gemini behind a gateway is told by its name, or else by its refusal", async () => {
  const script = (request) =>
    request.tools.some((tool) => SCHEMA_FAULTS.gemini(tool.function.parameters).length > 0)
      ? refuse(400, "Unknown name \"type\" at 'tools[0].function_declarations[2].parameters'")
      : ["Hi."];
  expect((await ask("openrouter", { tools, script, model: "google/gemini-3-flash" })).requests).toHaveLength(
    1,
  );
  expect((await ask("generic", { tools, script })).requests).toHaveLength(2);
});

test("an answer's schema suits Gemini, and for others keeps what they enforce", () => {
  const schema = z.toJSONSchema(
    z.strictObject({ id: z.string().min(1).nullable(), kind: z.literal(["a", 1]) }),
  );
  const format = { name: "f", strict: true, schema };
  expect(SCHEMA_FAULTS.gemini(toWireFormat(format, "gemini").schema)).toEqual([]);
  expect(toWireFormat(format, "full").schema).toEqual({ ...schema, $schema: undefined });
});

test("what tells a model nothing is left out, and limits that it could meet stay", () => {
  const parameters = z.strictObject({
    text: z.string().min(1).max(100_000),
    title: z.string().min(3).max(80),
    count: z.int(),
    page: z.int().min(1).max(50),
    at: z.iso.datetime(),
    data: z.record(z.string(), z.unknown()),
  });
  expect(toWireTool({ name: "t", description: "", parameters }, "full").parameters.properties).toEqual({
    text: { type: "string" },
    title: { type: "string", minLength: 3, maxLength: 80 },
    count: { type: "integer" },
    page: { type: "integer", minimum: 1, maximum: 50 },
    at: { type: "string", format: "date-time" },
    data: { type: "object" },
  });
  expect(wire("pydantic", "full").properties).toMatchObject({ anything: {} });
  expect(wire("pydantic", "full").properties.max_hits).toEqual({ type: "integer" });
});

test("Ollama gets in other words what it would drop", () => {
  expect(wire("pydantic", "ollama").properties).toMatchObject({
    order: { type: "string", enum: ["new", "old"], description: 'How to sort (default: "new")' },
    range: { anyOf: [{ properties: { low: { description: "(exclusiveMinimum: 0)" } } }, { type: "null" }] },
  });
  expect(wire("zod", "ollama").properties.to).toEqual({
    type: "string",
    description: "An address (format: uri)",
  });
  expect(wire("openapi", "ollama").properties).toMatchObject({
    colour: { type: "string", enum: ["r", "g"], description: "r: Red; g: Green" },
    shape: {
      anyOf: [{ properties: { kind: { enum: ["dot"] } } }, { properties: { kind: { enum: [true] } } }],
    },
  });
  expect(wire("tree", "ollama").properties.children).toEqual({ type: "array", items: { type: "object" } });
  expect(wire("openapi", "gemini").properties.level).toEqual({
    type: "integer",
    description: "(enum: [1,2,3])",
  });
});

test("alternatives inside alternatives, and an argument with two types, keep every choice", () => {
  const branch = (op, more) => ({ properties: { op: { const: op }, ...more }, required: ["op"] });
  const { description, parameters } = rewrite({
    properties: { op: { type: "string", description: "What to do" } },
    allOf: [{ properties: { account: { type: "string" } }, required: ["account"] }],
    anyOf: [
      { oneOf: [branch("get", { id: { type: "integer" } }), branch("find", { id: { type: "string" } })] },
      { ...branch("wipe"), description: "All of it" },
      { type: "null" },
    ],
  });
  expect(description).toBe('\nGive one of: {op: "get", id?}; {op: "find", id?}; {op: "wipe"} (All of it)');
  expect(parameters).toEqual({
    type: "object",
    required: ["account", "op"],
    properties: {
      account: { type: "string" },
      op: { type: "string", description: "What to do", enum: ["get", "find", "wipe"] },
      id: { anyOf: [{ type: "integer" }, { type: "string" }] },
    },
  });
});

test("definitions that multiply each other stay small", () => {
  const level = (n) => ({
    type: "object",
    properties: Object.fromEntries([..."abcdefghij"].map((name) => [name, { $ref: `#/$defs/${n + 1}` }])),
  });
  const $defs = Object.fromEntries(Array.from({ length: 30 }, (_, n) => [n, level(n)]));
  expect(JSON.stringify(rewrite({ $defs, ...level(0) }, "gemini")).length).toBeLessThan(100_000);
});

test("a schema whose keywords have the wrong types does not stop a turn", () => {
  const keyword = fc.constantFrom(
    ..."type properties required items prefixItems anyOf oneOf allOf enum const $ref $defs description default".split(
      " ",
    ),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 5 },
      fc.constantFrom(
        null,
        true,
        1,
        "",
        "#",
        "#/$defs/type",
        "#/%",
        "object",
        "array",
        "string",
        "constructor",
      ),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(keyword, tie("value"), { maxKeys: 4 }),
    ),
  }));
  void fc.assert(
    fc.property(fc.dictionary(keyword, value), (generated) => {
      const schema = JSON.parse(JSON.stringify(generated));
      for (const style of ["full", "ollama", "workers-ai"])
        expect(rewrite(schema, style).parameters.type).toBe("object");
      expect(SCHEMA_FAULTS.gemini(rewrite(schema, "gemini").parameters)).toEqual([]);
    }),
    { numRuns: 1000, seed: 1 },
  );
});
