import { afterAll, expect, test } from "vitest";
import { generateApiTypes } from "../../support/api-types.ts";
import { startDormouse } from "../../support/dormouse.ts";

const REFRESH = "npm test -- test/e2e/router/api-types -u";
const BANNER = `// Generated from the OpenAPI document. Do not edit: run \`${REFRESH}\`.`;

const dormouse = await startDormouse();
afterAll(() => dormouse.stop());
const document = await dormouse.as(undefined).ok("GET", "/api/openapi.json");

test("the clients' types match the OpenAPI document", async () => {
  await expect(await generateApiTypes(document, BANNER)).toMatchFileSnapshot(
    "../../../web/api/generated.ts",
    `To refresh them, run ${REFRESH}`,
  );
});

test("the types do not depend on the order of the routes", async () => {
  const reverse = (map, each = (value) => value) =>
    Object.fromEntries(
      Object.entries(map)
        .map(([key, value]) => [key, each(value)])
        .reverse(),
    );
  const reversed = {
    paths: reverse(document.paths, reverse),
    components: { schemas: reverse(document.components.schemas) },
  };
  expect(await generateApiTypes(reversed, BANNER)).toBe(await generateApiTypes(document, BANNER));
});
