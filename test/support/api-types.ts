import { compile } from "json-schema-to-typescript";

const PARAMETER_GROUPS = { params: "path", query: "query", headers: "header" };

/**
 * TypeScript for an OpenAPI document: `Routes` maps a name such as "GET /api/me" to its request and response.
 * The generators that read OpenAPI directly need the compiler API that TypeScript 7 lacks.
 */
export async function generateApiTypes(document, bannerComment) {
  const { paths, components } = JSON.parse(
    JSON.stringify(document).replaceAll("#/components/schemas/", "#/$defs/"),
  );
  // Sorted, so that the order in which routes are mounted does not change the file.
  const routes = Object.keys(paths)
    .sort()
    .flatMap((path) =>
      Object.keys(paths[path])
        .sort()
        .map((method) => field(`${method.toUpperCase()} ${path}`, routeSchema(paths[path][method]))),
    );
  const types = await compile({ ...object(routes), $defs: components.schemas }, "Routes", {
    bannerComment,
    additionalProperties: false,
    declarationStyle: "type",
    ignoreMinAndMaxItems: true,
    style: { printWidth: 110, bracketSpacing: true },
  });
  // Without its comments the file is shorter, and rewording a description does not outdate it.
  return types.replace(/^ *\/\*\*\n[\s\S]*?\*\/\n/gm, "");
}

function routeSchema(operation) {
  const [, success] = Object.entries(operation.responses).find(([status]) => status !== "default");
  const response = success.content?.["application/json"]?.schema ?? {};
  return object([field("request", requestSchema(operation)), field("response", response)]);
}

function requestSchema({ parameters = [], requestBody }) {
  const parts = Object.entries(PARAMETER_GROUPS).flatMap(([group, place]) => {
    // The client adds the idempotency key by itself.
    const fields = parameters.filter((one) => one.in === place && one.name !== "idempotency-key");
    const required = fields.some((one) => one.required);
    return fields.length > 0 ? field(group, object(fields), required) : [];
  });
  if (requestBody) {
    const schema = requestBody.content["application/json"]?.schema ?? { tsType: "Blob" };
    parts.push(field("body", schema, requestBody.required === true));
  }
  return parts.length > 0 ? object(parts) : { tsType: "{}" };
}

function field(name, schema, required = true) {
  return { name, schema, required };
}

function object(fields) {
  return {
    type: "object",
    properties: Object.fromEntries(fields.map(({ name, schema }) => [name, schema])),
    required: fields.filter(({ required }) => required).map(({ name }) => name),
    additionalProperties: false,
  };
}
