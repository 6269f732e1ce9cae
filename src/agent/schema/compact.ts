import { asList, asSchema, filterKeywords, isSchema, mapDeep, mapValues, type Schema } from "./walk.ts";

/** Limits from here up guard the server against abuse, and a model does not write so much by accident. */
const HUGE = { length: 1000, items: 100, number: 2 ** 31 - 1 };

const isHuge = (from: number) => (value: unknown) => Math.abs(Number(value)) >= from;
const always = (): boolean => true;

/** For each keyword, when it tells a model nothing. */
const SAYS_NOTHING = new Map<string, (value: unknown, schema: Schema) => boolean>([
  ["$schema", always],
  ["$id", always],
  ["$comment", always],
  // It points to the alternatives, which name their own tags.
  ["discriminator", always],
  ["title", (_, { description, properties }) => Boolean(description || properties)],
  ["description", (text) => !text],
  ["default", (value) => value === null],
  ["minLength", (length) => Number(length) <= 1],
  ["maxLength", isHuge(HUGE.length)],
  ["minItems", (count) => count === 0],
  ["maxItems", isHuge(HUGE.items)],
  ["minimum", isHuge(HUGE.number)],
  ["maximum", isHuge(HUGE.number)],
  // zod spells out each format as a long regular expression too.
  ["pattern", (_, { format }) => /^(date|time|date-time|duration|email|uuid|ipv[46])$/.test(String(format))],
  ["required", (names) => !Array.isArray(names) || names.length === 0],
  ["additionalProperties", (part) => !isSchema(part) || Object.keys(part).length === 0],
  ["propertyNames", (part) => Object.keys(asSchema(part)).every((keyword) => keyword === "type")],
]);

/** A tool's schema without what would cost tokens on every call and teach the model nothing. */
export function compactSchema(schema: Schema): Schema {
  const simplified = mapDeep(schema, (part) =>
    part.properties ? { ...part, properties: mapValues(part.properties, simplifyProperty) } : part,
  );
  return mapDeep(simplified, (part) =>
    filterKeywords(part, (keyword, value) => !SAYS_NOTHING.get(keyword)?.(value, part)),
  );
}

/** Pydantic gives every property its own name as a title, and writes an optional one as "or null, by default null". */
function simplifyProperty(property: unknown, name: string): unknown {
  if (!isSchema(property)) return property;
  const letters = (text: unknown): string =>
    String(text)
      .toLowerCase()
      .replace(/[\s_-]/g, "");
  const schema = filterKeywords(
    property,
    (keyword, value) => keyword !== "title" || letters(value) !== letters(name),
  );
  const { anyOf, ...rest } = schema;
  const [only, ...others] = asList(anyOf).filter((part) => asSchema(part).type !== "null");
  return schema.default === null && isSchema(only) && others.length === 0 ? { ...only, ...rest } : schema;
}
