import { z } from "zod";
import { buildConfigSchema, type ConfigSection } from "../actor/index.ts";
import { allow, type Router, responses } from "./route.ts";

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
