// Tools with schemas of the kinds that MCP servers list.
const object = (properties, more) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  ...more,
});
const string = { type: "string" };
const operations = (tag) => [
  object({ op: { ...tag, const: "list" } }),
  object({ op: { ...tag, const: "show" }, id: { type: "integer" } }),
];
const named = (schemas) =>
  Object.entries(schemas).map(([name, inputSchema]) => ({ name, description: "d", inputSchema }));

export const ALTERNATIVES = named({
  ledger: { oneOf: operations() },
  shelf: { type: "object", oneOf: operations(string) },
  pets: {
    type: "object",
    $defs: { A: object({ cat: string }), B: object({ dog: string }) },
    anyOf: [{ $ref: "#/$defs/A" }, { $ref: "#/$defs/B" }],
  },
});

export const TYPICAL = named({
  pydantic: {
    title: "searchArguments",
    type: "object",
    $defs: {
      Order: { title: "Order", type: "string", enum: ["new", "old"] },
      Range: object({ low: { type: "number", exclusiveMinimum: 0 } }, { title: "Range" }),
    },
    properties: {
      max_hits: { title: "Max Hits", default: null, anyOf: [{ type: "integer" }, { type: "null" }] },
      order: { allOf: [{ $ref: "#/$defs/Order" }], description: "How to sort", default: "new" },
      range: { anyOf: [{ $ref: "#/$defs/Range" }, { type: "null" }] },
      point: { type: "array", prefixItems: [{ type: "number" }, string] },
      extra: { type: "object", additionalProperties: true },
      anything: { title: "Anything" },
    },
  },
  zod: {
    $schema: "http://json-schema.org/draft-07/schema#",
    ...object({
      from: { type: "string", format: "uri", description: "An address" },
      to: { $ref: "#/properties/from" },
      labels: { type: "object", additionalProperties: string, propertyNames: string },
      pair: { type: "array", items: [string, { type: "boolean" }], uniqueItems: true },
    }),
    additionalProperties: false,
  },
  openapi: object(
    {
      owner: { type: ["object", "null"], properties: { id: string }, required: ["id", "unlisted"] },
      tags: { type: ["array", "null"] },
      level: { type: "integer", enum: [1, 2, 3], examples: [1], "x-internal": true },
      state: { enum: ["open", "", null], nullable: true, deprecated: true },
      colour: {
        oneOf: [
          { const: "r", title: "Red" },
          { const: "g", title: "Green" },
        ],
      },
      target: { properties: { a: string, b: string }, anyOf: [{ required: ["a"] }, { required: ["b"] }] },
      shape: { oneOf: [object({ kind: { const: "dot" } }), object({ kind: { const: true } })] },
      free: true,
      elsewhere: { $ref: "https://schemas.example/thing.json" },
    },
    { not: { required: ["tags", "level"] } },
  ),
  tree: {
    $ref: "#/definitions/Node",
    definitions: {
      Node: object({ name: string, children: { type: "array", items: { $ref: "#/definitions/Node" } } }),
    },
  },
});
