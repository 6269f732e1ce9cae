// Generated from the OpenAPI document. A new route is private, and checked, unless a list here says why not.
import { afterAll, describe, expect, test } from "vitest";
import { BELONGINGS, kindOf } from "../../support/belongings.ts";
import { newOwner } from "../../support/household.ts";
import { startMatrix } from "../../support/matrix.ts";
import { serve } from "../../support/serve.ts";
import { visitor } from "../../support/visitor.ts";

const OPEN = {
  "hold nothing of anyone's": [
    "GET /healthz",
    "GET /api/config/schema",
    "GET /api/auth/options",
    "GET /.well-known/oauth-authorization-server",
    "GET /.well-known/oauth-protected-resource",
    "GET /.well-known/oauth-protected-resource/mcp",
    "POST /api/oauth/register",
    "GET /api/oauth/authorize",
  ],
  "are ways to sign in or out": [
    "POST /api/auth/sign-up/email",
    "POST /api/auth/sign-in/email",
    "POST /api/auth/sign-in/passkey",
    "POST /api/auth/sign-in/passkey/options",
    "POST /api/auth/sign-in/provider/{id}",
    "POST /api/auth/reset/request",
    "POST /api/auth/sign-out",
  ],
  "take a proof of their own, which their own tests try": [
    "POST /api/auth/verify",
    "POST /api/auth/reset",
    "GET /api/auth/callback/{id}",
    "GET /api/mcp/callback/{name}",
    "POST /api/hooks/{token}",
    "POST /api/oauth/token",
  ],
};

const NO_IDS = {
  "name a provider or an app, which belongs to no user": [
    "POST /api/auth/providers/{id}",
    "DELETE /api/auth/providers/{id}",
    "GET /api/oauth/consent",
    "POST /api/oauth/consent",
  ],
  "name something new in the caller's own account": ["PUT /api/secrets/{name}", "PUT /api/files"],
  "take words to search for": [
    "GET /api/recall",
    "GET /api/conversations/search",
    "GET /api/knowledge/search",
  ],
};

const IDS_IN_BODY = ["POST /api/edges"];

const elsewhere = await serve(() => new Response(null, { status: 503 }));
const matrix = await startMatrix({ FETCH_ALLOWED_ORIGINS: elsewhere.url });
const { dormouse } = matrix;
afterAll(async () => {
  await matrix.stop();
  elsewhere.stop();
});

const { paths } = await dormouse.as(undefined).ok("GET", "/api/openapi.json");
const routes = Object.entries(paths).flatMap(([path, operations]) =>
  Object.entries(operations).map(([verb, { parameters = [], requestBody, security }]) => ({
    id: `${verb.toUpperCase()} ${path}`,
    method: verb.toUpperCase(),
    path,
    required: parameters.filter((parameter) => parameter.required),
    takesBody: requestBody !== undefined,
    byCookie: security?.some(({ session }) => session),
    forOperators: path.startsWith("/api/operator/"),
  })),
);
const listed = (reasons) => Object.values(reasons).flat();
const privateRoutes = routes.filter(({ id }) => !listed(OPEN).includes(id));

async function signUp() {
  const browser = visitor(dormouse);
  await browser.signUp();
  return { browser, api: await browser.api() };
}

const stranger = await signUp();
const { browser } = await signUp();
const linked = await newOwner(matrix);
const owner = {
  browser,
  api: linked.api,
  matrix: linked,
  guest: await matrix.newPerson(),
  newLinked: async () => (await newOwner(matrix)).api,
  url: dormouse.url,
  mcpUrl: `${elsewhere.url}/mcp`,
};

/** The status of a call. Without `values`, each parameter is a made-up word. */
async function statusOf({ method, path, required, takesBody }, headers, values) {
  const fill = (name) =>
    encodeURIComponent(values ? (values[name] ?? expect.fail(`No value for ${name}`)) : "x");
  const query = required
    .filter((parameter) => parameter.in === "query")
    .map(({ name }) => `${name}=${fill(name)}`);
  const url = `${path.replace(/\{(\w+)\}/g, (_, name) => fill(name))}?${query.join("&")}`;
  const response = await dormouse
    .as(undefined)
    .raw(method, url, takesBody ? (values?.body ?? {}) : undefined, headers);
  await response.body?.cancel();
  return response.status;
}

const proofOf = ({ byCookie }, { api, browser }) =>
  byCookie ? browser.headers : { Authorization: `Bearer ${api.token}` };

test("the exceptions are all routes that exist", () => {
  const exceptions = [...listed(OPEN), ...listed(NO_IDS), ...IDS_IN_BODY];
  expect(routes.map(({ id }) => id)).toEqual(expect.arrayContaining(exceptions));
});

test("every route that is not listed as open refuses a missing token, and a made-up one", async () => {
  const admitted = [];
  for (const route of privateRoutes) {
    // A cookie is looked up only once the input has passed, which made-up input may not.
    const madeUp =
      route.byCookie && (route.takesBody || route.required.length > 0)
        ? []
        : [{ Authorization: "Bearer made.up.token", Cookie: "a=b" }];
    for (const headers of [{}, ...madeUp]) {
      const status = await statusOf(route, headers);
      if (status !== 401) admitted.push(`${route.id} gave ${status}`);
    }
  }
  expect(admitted).toEqual([]);
});

test("the operator's routes refuse a user's token", async () => {
  for (const route of routes.filter(({ forOperators }) => forOperators))
    expect(await statusOf(route, proofOf(route, stranger)), route.id).toBe(401);
});

describe("another user's ids get 404, and still work for their owner", () => {
  const withIds = privateRoutes.filter(
    ({ id, required, forOperators }) =>
      !forOperators && !listed(NO_IDS).includes(id) && (required.length > 0 || IDS_IN_BODY.includes(id)),
  );

  test.for(withIds.map((route) => [route.id, route]))("%s", async ([, route]) => {
    const kind = kindOf(route.path);
    expect(kind, "Add what this route names to test/support/belongings.ts").toBeDefined();
    const values = await BELONGINGS[kind](owner, route.path, route.method);

    expect(await statusOf(route, proofOf(route, stranger), values)).toBe(404);
    const own = await statusOf(route, proofOf(route, { ...owner, api: values.owner ?? owner.api }), values);
    // The last two say that it was found, and that its state or its server does not allow this.
    expect([200, 201, 202, 409, 503]).toContain(own);
  });
});
