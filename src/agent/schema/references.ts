import { intersectSchemas } from "./combine.ts";
import { asSchema, filterKeywords, mapChildren, mapDeep, type Schema } from "./walk.ts";

const MAX_DEPTH = 8;
/** In characters. A few definitions that refer to each other could otherwise expand to gigabytes. */
const MAX_EXPANSION = 64_000;

/**
 * Puts a copy of its target in place of each `$ref`. A recursive one, or one past the limits, keeps only the
 * target's type. One that leads nowhere allows any value.
 */
export function inlineReferences(root: Schema): Schema {
  let room = MAX_EXPANSION;
  const inline = ({ $ref, $defs: _, definitions: _old, ...own }: Schema, path: readonly string[]): Schema => {
    const schema = mapChildren(own, (child) => inline(child, path));
    if (typeof $ref !== "string") return schema;
    const target = resolve(root, $ref);
    if (path.includes($ref) || path.length > MAX_DEPTH || room <= 0)
      return { ...filterKeywords(target, isPlainType), ...schema };
    room -= JSON.stringify(target).length;
    return intersectSchemas(inline(target, [...path, $ref]), schema);
  };
  return inline(root, ["#"]);
}

/** Whether every `$ref` names a whole definition, and so still holds after the rest of the schema is rewritten. */
export function refersOnlyToDefinitions(root: Schema): boolean {
  let only = true;
  mapDeep(root, (part) => {
    only &&= part.$ref === undefined || /^#\/(\$defs|definitions)\/[^/]+$/.test(String(part.$ref));
    return part;
  });
  return only;
}

function isPlainType(keyword: string, value: unknown): boolean {
  return keyword === "type" && /^[a-z]{4,7}$/.test(String(value));
}

function resolve(root: Schema, reference: string): Schema {
  const [start, ...steps] = reference.split("/");
  if (start !== "#") return {};
  const target = steps.reduce<unknown>((parent, step) => {
    const key = decode(step).replaceAll("~1", "/").replaceAll("~0", "~");
    return Object.hasOwn(Object(parent), key) ? Reflect.get(Object(parent), key) : undefined;
  }, root);
  return asSchema(target);
}

function decode(step: string): string {
  try {
    return decodeURIComponent(step);
  } catch {
    return step;
  }
}
