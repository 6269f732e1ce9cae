// Rewriting a schema for a provider that knows only a few keywords. It must have no references left.
import { fixedValues, intersectSchemas, mergeAllOf, unionSchemas } from "./combine.ts";
import { asList, asSchema, filterKeywords, isSchema, mapValues, type Schema, unique } from "./walk.ts";

export interface SchemaSubset {
  /** The constraints that it knows, beside `anyOf`, `type`, `items`, `description`, `enum`, `properties` and `required`. */
  constraints: readonly string[];
  /** Every schema needs a type, only strings can have an `enum`, and `anyOf` must stand alone. */
  typed?: boolean;
}

const NUMERIC = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];

/** The keywords that belong to each type. A constraint that a provider does not know goes into the description. */
const KEYWORDS = new Map([
  ["object", ["properties", "required", "additionalProperties"]],
  ["array", ["items", "prefixItems", "minItems", "maxItems", "uniqueItems"]],
  ["string", ["format", "pattern", "minLength", "maxLength"]],
  ["number", NUMERIC],
  ["integer", NUMERIC],
  ["boolean", []],
  ["null", []],
]);
const STRUCTURE = ["properties", "required", "items", "prefixItems"];

const ANY_VALUE: Schema[] = [
  ...["string", "number", "boolean", "object"].map((type) => ({ type })),
  { type: "array", items: { type: "string" } },
];

export function toSubset(given: Schema, subset: SchemaSubset): Schema {
  const { anyOf, oneOf, title, description = title, default: preset, ...schema } = mergeAllOf(given);
  const alternatives = asList(anyOf ?? oneOf).map(asSchema);
  const types = typesIn(schema);
  const branches =
    alternatives.length > 0
      ? rewriteAlternatives(schema, alternatives, subset)
      : types.map((type) => rewriteAs(type, schema, subset));
  const rewritten = branches.length === 0 && subset.typed ? { anyOf: ANY_VALUE } : unionSchemas(branches);
  const note = [description, preset !== undefined && `(default: ${JSON.stringify(preset)})`];
  const [first, ...others] = asList(rewritten.anyOf);
  return subset.typed && isSchema(first)
    ? { anyOf: [withDescription(first, note), ...others] }
    : withDescription(rewritten, note);
}

/** Gives each argument one type and a description. Other types that it may have are named in the description. */
export function withPlainArguments(parameters: Schema): Schema {
  const properties = mapValues(parameters.properties, (part) => {
    const { anyOf, description, ...own } = asSchema(part);
    const [first = {}, ...others] = asList(anyOf ?? own)
      .map(asSchema)
      .filter(({ type }) => type !== "null");
    const note = [description, ...others.map((other) => `(or ${JSON.stringify(other)})`)];
    return { type: "string", description: "", ...withDescription(first, note) };
  });
  return { ...parameters, properties };
}

/** Structure that the alternatives share is merged with theirs, since a copy in each could grow without bound. */
function rewriteAlternatives(
  shared: Schema,
  alternatives: readonly Schema[],
  subset: SchemaSubset,
): Schema[] {
  const rewrite = (schema: Schema): Schema[] => {
    const rewritten = toSubset(schema, subset);
    return asList(rewritten.anyOf ?? rewritten).map(asSchema);
  };
  if (!STRUCTURE.some((keyword) => keyword in shared))
    return alternatives.flatMap((alternative) => rewrite({ type: typesIn(shared), ...alternative }));
  const offered = alternatives.flatMap(({ properties }) => Object.entries(asSchema(properties)));
  const properties = [...Map.groupBy(offered, ([name]) => name)].map(([name, parts]) => [
    name,
    { anyOf: parts.map(([, part]) => part) },
  ]);
  return rewrite(
    properties.length > 0 ? intersectSchemas(shared, { properties: Object.fromEntries(properties) }) : shared,
  );
}

/** As declared, or else as the other keywords imply. */
function typesIn(schema: Schema): string[] {
  const declared = asList(schema.type).map((type) => String(type).toLowerCase());
  const fromValues = fixedValues(schema).map(typeOfValue);
  const implied = [...KEYWORDS].find(([, keywords]) => keywords.some((keyword) => keyword in schema))?.[0];
  const types = [declared, fromValues, implied ? [implied] : []].find(({ length }) => length > 0) ?? [];
  return unique(types.filter((type) => KEYWORDS.has(type)));
}

function typeOfValue(value: unknown): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value;
}

function rewriteAs(type: string, schema: Schema, subset: SchemaSubset): Schema {
  const own = filterKeywords(schema, (keyword) => KEYWORDS.get(type)?.includes(keyword) === true);
  const { properties, required, items, prefixItems, ...constraints } = own;
  const values = fixedValues(schema).filter(
    (value) => value !== null && typeOfValue(value) === type.replace("integer", "number"),
  );
  const takesEnum = !subset.typed || (type === "string" && !values.includes(""));
  const isKnown = (keyword: string): boolean => subset.constraints.includes(keyword);
  const unlisted = !takesEnum && values.length > 0 && { enum: values };
  const notes = Object.entries<unknown>({ ...constraints, ...unlisted })
    .filter(([keyword, value]) => !isKnown(keyword) && value !== false)
    .map(([keyword, value]) => `${keyword}: ${typeof value === "string" ? value : JSON.stringify(value)}`);
  const parts = mapValues(properties, (part) => toSubset(asSchema(part), subset));
  const needed = asList(required).filter((name) => Object.hasOwn(parts, String(name)));
  const elements = [...asList(prefixItems), ...asList(items)].filter(isSchema);
  return {
    type,
    ...(takesEnum && values.length > 0 && { enum: values }),
    ...filterKeywords(constraints, isKnown),
    ...(Object.keys(parts).length > 0 && { properties: parts }),
    ...(needed.length > 0 && { required: needed }),
    ...(type === "array" && { items: toSubset({ anyOf: elements }, subset) }),
    ...(notes.length > 0 && { description: `(${notes.join(", ")})` }),
  };
}

function withDescription(schema: Schema, before: readonly unknown[]): Schema {
  const description = [...before, schema.description].filter(Boolean).join(" ");
  return description ? { ...schema, description } : schema;
}
