import { z } from "zod";
import { buildConfigSchema, type ConfigSection } from "../actor/index.ts";
import { allow, type Router, responses } from "./route.ts";

type Document = ReturnType<Router["getOpenAPI31Document"]>;

const METHODS = ["get", "post", "put", "patch", "delete"] as const;

/** Serves the OpenAPI document, from which the clients' types are generated, and the page that shows it. */
export function mountOpenApi(router: Router): void {
  router.openAPIRegistry.registerComponent("securitySchemes", "bearer", { type: "http", scheme: "bearer" });
  router.get("/api/openapi.json", (c) => {
    const document = router.getOpenAPI31Document({
      openapi: "3.1.0",
      info: { title: "Dormouse", version: "1" },
    });
    correctParameters(document);
    return c.json(document);
  });
  router.get("/api/docs", (c) => c.redirect("/#docs"));
}

/** Editors fetch a schema without a token, so the router serves it and no Actor wakes. */
export function mountConfigSchema(router: Router, sections: readonly ConfigSection[]): void {
  router.openapi(
    {
      method: "get",
      path: "/api/config/schema",
      summary: "Get the JSON Schema of the configuration",
      ...allow("anyone"),
      responses: responses(200, z.looseObject({})),
    },
    () =>
      Response.json(
        { title: "Dormouse configuration", ...z.toJSONSchema(buildConfigSchema(sections), { io: "input" }) },
        { headers: { "Access-Control-Allow-Origin": "*" } },
      ),
  );
}

/** zod coerces null to 0, so the generator calls such a parameter nullable and optional, even in a path. */
function correctParameters({ paths = {} }: Document): void {
  const operations = Object.values(paths).flatMap((item) => METHODS.map((method) => item[method]));
  for (const parameter of operations.flatMap((operation) => operation?.parameters ?? [])) {
    if (!("in" in parameter)) continue;
    if (parameter.in === "path") parameter.required = true;
    const { schema = {} } = parameter;
    if ("type" in schema && Array.isArray(schema.type)) {
      const types = schema.type.filter((type) => type !== "null");
      schema.type = types.length === 1 ? types[0] : types;
    }
  }
}
