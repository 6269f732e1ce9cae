// The parts of an OpenAPI document that the page shows.

export interface Schema {
  $ref?: string;
  type?: string | string[];
  format?: string;
  description?: string;
  enum?: unknown[];
  const?: unknown;
  default?: unknown;
  minimum?: number;
  maximum?: number;
  maxLength?: number;
  maxItems?: number;
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
  oneOf?: Schema[];
  anyOf?: Schema[];
  allOf?: Schema[];
}

export type Content = Record<string, { schema?: Schema }>;

export interface Parameter {
  name: string;
  in: string;
  required?: boolean;
  description?: string;
  schema?: Schema;
}

interface Operation {
  summary?: string;
  security?: Record<string, string[]>[];
  parameters?: Parameter[];
  requestBody?: { content: Content };
  responses: Record<string, { description: string; content?: Content }>;
}

export interface ApiDocument {
  paths: Record<string, Record<string, Operation>>;
  components: { schemas?: Record<string, Schema> };
}

export interface Route extends Operation {
  /** Such as "GET /api/me". */
  id: string;
  method: string;
  path: string;
  group: string;
}

export function getRoutes({ paths }: ApiDocument): Route[] {
  return Object.entries(paths)
    .flatMap(([path, operations]) =>
      Object.entries(operations).map(([verb, operation]) => {
        const method = verb.toUpperCase();
        const group = /^(?:\/api)?\/\.?([\w-]+)/.exec(path)?.[1] ?? path;
        return { ...operation, id: `${method} ${path}`, method, path, group };
      }),
    )
    .sort((a, b) => a.path.localeCompare(b.path, "en"));
}

export function describeAccess({ path, security: [needs] = [] }: Route): string {
  if (!needs) return "Needs no token.";
  if (needs.session) return "Needs the cookie that signing in sets.";
  if (path.startsWith("/api/operator/")) return "Needs an operator's token.";
  const [scope] = needs.bearer ?? [];
  return scope ? `Needs a token, or an API key whose scope covers ${scope}.` : "Needs a token.";
}

/** Follows a reference, and joins the parts of an intersection. */
export function resolved(document: ApiDocument, { $ref, allOf, ...own }: Schema): Schema {
  const named = $ref && document.components.schemas?.[$ref.split("/").at(-1) ?? ""];
  const inherited = [...(named ? [named] : []), ...(allOf ?? [])].map((part) => resolved(document, part));
  const parts = [...inherited, own];
  return Object.assign({}, ...parts, {
    properties: Object.assign({}, ...parts.map(({ properties }) => properties)),
    required: parts.flatMap(({ required = [] }) => required),
  });
}
