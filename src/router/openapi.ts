import type { Router } from "./route.ts";

type Document = ReturnType<Router["getOpenAPI31Document"]>;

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

/** zod coerces null to 0, so the generator calls such a parameter nullable and optional, even in a path. */
function correctParameters({ paths = {} }: Document): void {
  const operations = Object.values(paths).flatMap((item) => [
    item.get,
    item.post,
    item.put,
    item.patch,
    item.delete,
  ]);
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
