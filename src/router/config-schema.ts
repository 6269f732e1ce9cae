import { z } from "zod";
import type { Section } from "../actor/interfaces/config-section.ts";
import { documentSchema } from "../actor/config/validate.ts";
import { allow, type Router, responses } from "./route.ts";

/** Editors fetch a schema without a token, so the router serves it and no Actor wakes. */
export function mountConfigSchema(router: Router, sections: readonly Section[]): void {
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
        { title: "Dormouse configuration", ...z.toJSONSchema(documentSchema(sections), { io: "input" }) },
        { headers: { "Access-Control-Allow-Origin": "*" } },
      ),
  );
}
