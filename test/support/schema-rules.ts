// What providers refuse, or silently drop, in a schema. Each function lists the faults that it finds.
const BASIC = ["anyOf", "type", "items", "description", "enum", "properties", "required"];
const GEMINI = [...BASIC, "minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength", "pattern"];
const TYPES = ["string", "number", "integer", "boolean", "array", "object", "null"];

function* partsIn(schema, path = "") {
  yield [path, schema];
  for (const [name, part] of Object.entries(schema.properties ?? {})) yield* partsIn(part, `${path}.${name}`);
  for (const part of schema.anyOf ?? []) yield* partsIn(part, `${path}|`);
  if (schema.items) yield* partsIn(schema.items, `${path}[]`);
}

const check = (rules) => (schema) =>
  [...(schema ? partsIn(schema) : [])].flatMap(([path, part]) =>
    rules(part, path).flatMap((fault) => (fault ? `${path}: ${fault}` : [])),
  );

const unknownIn = (part, known) =>
  Object.keys(part).map((keyword) => !known.includes(keyword) && `Unknown name "${keyword}"`);

export const SCHEMA_FAULTS = {
  openai: check((part, path) => [
    !path && part.type !== "object" && "must have type 'object'",
    !path && ["oneOf", "anyOf", "allOf", "enum", "not"].some((key) => key in part) && "not at the top level",
    [part.type].flat().includes("array") && !part.items && "array schema missing items",
  ]),
  gemini: check((part) => [
    ...unknownIn(part, GEMINI),
    Array.isArray(part.type) && "Proto field is not repeating, cannot start list",
    !part.anyOf && !TYPES.includes(part.type) && "type must be specified when not using any_of",
    part.anyOf && Object.keys(part).length > 1 && "when using any_of, it must be the only field set",
    part.enum && part.type !== "string" && "enum: only allowed for STRING type",
    part.enum?.some((value) => typeof value !== "string" || !value) && "enum: cannot be empty",
    part.type === "array" && !part.items && "items: missing field",
    part.items && part.type !== "array" && "items: only allowed for ARRAY type",
    (part.properties || part.required) && part.type !== "object" && "only allowed for OBJECT type",
    part.properties && Object.keys(part.properties).length === 0 && "should be non-empty for OBJECT type",
    part.required?.some((name) => !Object.hasOwn(part.properties ?? {}, name)) && "property is not defined",
  ]),
  ollama: check((part) => [...unknownIn(part, BASIC), typeof part !== "object" && "cannot unmarshal"]),
  "workers-ai": (schema) =>
    Object.entries(schema.properties).flatMap(([name, { type, description }]) =>
      typeof type === "string" && typeof description === "string"
        ? []
        : `${name}: needs type and description`,
    ),
};
