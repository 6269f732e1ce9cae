/** A JSON Schema. It may come from an MCP server, so no keyword can be trusted to have its proper type. */
export type Schema = Record<string, unknown>;

/** Keywords whose own keys are names, which may be spelt like keywords. */
const NAMED = ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];
const NESTED = [
  ...["items", "prefixItems", "additionalItems", "contains", "additionalProperties", "propertyNames"],
  ...["anyOf", "oneOf", "allOf", "not", "if", "then", "else"],
];

export function isSchema(value: unknown): value is Schema {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function asSchema(value: unknown): Schema {
  return isSchema(value) ? value : {};
}

/** A keyword's value as a list, whether it holds several values, one or none. */
export function asList(value: unknown): unknown[] {
  return [value ?? []].flat();
}

export function mapValues(named: unknown, change: (value: unknown, name: string) => unknown): Schema {
  return Object.fromEntries(
    Object.entries(asSchema(named)).map(([name, part]) => [name, change(part, name)]),
  );
}

export function filterKeywords(schema: Schema, keeps: (keyword: string, value: unknown) => boolean): Schema {
  return Object.fromEntries(Object.entries(schema).filter(([keyword, value]) => keeps(keyword, value)));
}

/** A copy in which each schema directly inside this one is changed. */
export function mapChildren(schema: Schema, change: (child: Schema) => Schema): Schema {
  const one = (value: unknown): unknown => (isSchema(value) ? change(value) : value);
  return mapValues(schema, (value, keyword) => {
    if (NAMED.includes(keyword)) return mapValues(value, one);
    if (!NESTED.includes(keyword)) return value;
    return Array.isArray(value) ? value.map(one) : one(value);
  });
}

/** A copy in which every schema is changed, the innermost first. */
export function mapDeep(schema: Schema, change: (part: Schema) => Schema): Schema {
  return change(mapChildren(schema, (child) => mapDeep(child, change)));
}

export function unique<Value>(values: readonly Value[]): Value[] {
  return [...new Map(values.map((value) => [JSON.stringify(value), value])).values()];
}
