// Making one schema out of several. The result may allow more than they did, since arguments are checked anyway.
import { asList, asSchema, filterKeywords, mapValues, type Schema, unique } from "./walk.ts";

/** What both schemas ask for. Where they differ, the second wins. */
export function intersectSchemas(first: Schema, second: Schema): Schema {
  const both = { ...first, ...second };
  if (first.required && second.required)
    both.required = unique([...asList(first.required), ...asList(second.required)]);
  if (!first.properties || !second.properties) return both;
  const earlier = asSchema(first.properties);
  const later = mapValues(second.properties, (part, name) =>
    intersectSchemas(asSchema(earlier[name]), asSchema(part)),
  );
  return { ...both, properties: { ...earlier, ...later } };
}

export function mergeAllOf({ allOf, ...schema }: Schema): Schema {
  return intersectSchemas(asList(allOf).map(asSchema).map(mergeAllOf).reduce(intersectSchemas, {}), schema);
}

/** What any of the schemas allows. Those that differ only in their fixed values become one `enum`. */
export function unionSchemas(schemas: readonly Schema[]): Schema {
  const toShape = (schema: Schema): Schema =>
    filterKeywords(schema, (keyword) => !["const", "enum", "description", "title"].includes(keyword));
  const groups = Map.groupBy(schemas, (schema) => JSON.stringify(toShape(schema)));
  const anyOf = [...groups.values()].map((group): Schema => {
    const values = group.map(fixedValues);
    const description = describeGroup(group);
    return {
      ...toShape(group[0] ?? {}),
      ...(values.every(({ length }) => length > 0) && { enum: unique(values.flat()) }),
      ...(description && { description }),
    };
  });
  return anyOf.length > 1 ? { anyOf } : (anyOf[0] ?? {});
}

/** Where fixed values have different descriptions, each is named with its own. */
function describeGroup(group: readonly Schema[]): string {
  const described = group.filter(({ description, title }) => description || title);
  const texts = unique(described.map(({ description, title }) => description || title));
  if (texts.length <= 1) return String(described[0]?.description ?? "");
  const labelled = described.map((schema) =>
    [fixedValues(schema).join(", "), schema.description || schema.title].filter(Boolean).join(": "),
  );
  return unique(labelled).join("; ");
}

export function fixedValues(schema: Schema): unknown[] {
  return "const" in schema ? [schema.const] : asList(schema.enum);
}

export function hasCombinator({ anyOf, oneOf, allOf, $ref }: Schema): boolean {
  return Boolean(anyOf || oneOf || allOf || $ref);
}

/**
 * One object with the properties of all of a schema's alternatives, since OpenAI and Anthropic refuse alternatives
 * at the top. `choices` says in words which properties go together.
 */
export function flattenAlternatives(schema: Schema): { object: Schema; choices: string[] } {
  const { anyOf, oneOf, allOf, ...own } = schema;
  const parts = asList(allOf).map((part) => flattenAlternatives(asSchema(part)));
  let object = intersectSchemas(parts.map((part) => part.object).reduce(intersectSchemas, {}), own);
  const choices = parts.flatMap((part) => part.choices);
  for (const alternatives of [anyOf, oneOf]) {
    const branches = asList(alternatives)
      .map(asSchema)
      .filter(({ type = "object" }) => asList(type).includes("object"))
      .map(flattenAlternatives);
    if (branches.length === 0) continue;
    const objects = branches.map((branch) => branch.object);
    object = mergeBranches(object, objects);
    choices.push(
      ...branches.flatMap((branch) => (branch.choices.length > 0 ? branch.choices : describe(branch.object))),
    );
  }
  return { object, choices };
}

function mergeBranches(base: Schema, branches: readonly Schema[]): Schema {
  const shared = asSchema(base.properties);
  const offered = branches.flatMap(({ properties }) => Object.entries(asSchema(properties)));
  const properties = [...Map.groupBy(offered, ([name]) => name)].map(([name, parts]) => {
    const isFreeInSome = Object.hasOwn(shared, name) && parts.length < branches.length;
    const variants = unionSchemas(parts.map(([, part]) => asSchema(part)));
    return [name, isFreeInSome ? shared[name] : intersectSchemas(asSchema(shared[name]), variants)];
  });
  const always = branches
    .map(({ required }) => new Set(asList(required)))
    .reduce((some, others) => some.intersection(others));
  return {
    ...base,
    properties: { ...shared, ...Object.fromEntries(properties) },
    required: unique([...asList(base.required), ...always]),
  };
}

/** Such as `{op: "show", id, limit?}`. */
function describe({ properties, required, description }: Schema): string {
  const needed = new Set(asList(required).map(String));
  const parts = asSchema(properties);
  const fields = [...new Set([...Object.keys(parts), ...needed])].map((name) => {
    const values = fixedValues(asSchema(parts[name])).map((value) => JSON.stringify(value));
    return `${name}${needed.has(name) ? "" : "?"}${values.length > 0 ? `: ${values.join(" | ")}` : ""}`;
  });
  return `{${fields.join(", ")}}${description ? ` (${description})` : ""}`;
}
