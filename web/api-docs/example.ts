import { type ApiDocument, type Route, resolved, type Schema } from "./document.ts";

const DEEPEST = 5;

/** A command to fill in, with only what the route requires. */
export function curlFor(document: ApiDocument, route: Route, origin: string): string {
  const { method, path, parameters = [], requestBody, security: [needs] = [] } = route;
  const query = parameters.filter((parameter) => parameter.required && parameter.in === "query");
  const url = [
    origin + path.replace(/\{(\w+)\}/g, (_, name: string) => name.toUpperCase()),
    query.map(({ name }) => `${name}=${name.toUpperCase()}`).join("&"),
  ];
  const [type, { schema = {} } = {}] = Object.entries(requestBody?.content ?? {})[0] ?? [];
  return [
    `curl ${method === "GET" ? "" : `-X ${method} `}'${url.filter(Boolean).join("?")}'`,
    needs?.bearer && '-H "Authorization: Bearer $TOKEN"',
    needs?.session && "--cookie cookies.txt",
    type === "application/json"
      ? `--json '${JSON.stringify(buildSample(document, schema, 0))}'`
      : type && `-H 'Content-Type: ${type}' --data-binary @FILE`,
  ]
    .filter(Boolean)
    .join(" \\\n  ");
}

function buildSample(document: ApiDocument, given: Schema, depth: number): unknown {
  const schema = resolved(document, given);
  const inner = (part: Schema = {}): unknown =>
    depth < DEEPEST ? buildSample(document, part, depth + 1) : null;
  const [variant] = schema.oneOf ?? schema.anyOf ?? [];
  const fixed = schema.const ?? schema.enum?.[0] ?? schema.default;
  if (fixed !== undefined) return fixed;
  if (variant) return inner(variant);
  switch ([schema.type].flat()[0]) {
    case "object":
      return Object.fromEntries(
        (schema.required ?? []).map((name) => [name, inner(schema.properties?.[name])]),
      );
    case "array":
      return [inner(schema.items)];
    case "integer":
    case "number":
      return schema.minimum ?? 1;
    case "boolean":
      return true;
    default:
      return "...";
  }
}
