import { afterAll, expect, test } from "vitest";
import { launchBrowser, PHONE, visit } from "../../support/browser.ts";
import { startDormouse } from "../../support/dormouse.ts";

const [dormouse, browser] = await Promise.all([startDormouse(), launchBrowser()]);
afterAll(() => Promise.all([dormouse.stop(), browser.close()]));

test("the API's documentation shows every route to anyone, within the content security policy", async () => {
  const { paths } = await dormouse.as(undefined).ok("GET", "/api/openapi.json");
  const count = Object.values(paths).flatMap(Object.keys).length;
  const { page, faults } = await visit(browser, `${dormouse.url}/api/docs`);
  await page.getByText(`${count} of ${count}`).waitFor();
  await page.locator(".route > summary").evaluateAll((all) => all.map((summary) => summary.click()));
  await expect.poll(() => page.locator(".route > div").count()).toBe(count);
  expect(faults).toEqual([]);
});

test("a route can be found, read on a phone, and linked to", async () => {
  const { page, barriers } = await visit(browser, `${dormouse.url}/api/docs`, PHONE);
  await page.getByLabel("Find a route").fill("post keys");
  await page.getByText("POST /api/keys").click();
  const route = page.locator(".route[open]");
  await expect.poll(() => route.innerText()).toContain("name string, required, up to 100 characters");
  expect(await route.innerText()).toContain(`--json '{"name":"..."}'`);
  expect(await barriers()).toEqual([]);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(PHONE.viewport.width);

  await page.reload();
  await expect.poll(() => route.innerText()).toContain("Make an API key");
});

// The generator would leave a regular expression's flags in its text, where they match nothing.
test("no pattern of the document ends in flags", async () => {
  const document = JSON.stringify(await dormouse.as(undefined).ok("GET", "/api/openapi.json"));
  const patterns = document.match(/"pattern":"(\\.|[^"])*"/g);
  expect(patterns.length).toBeGreaterThan(0);
  expect(patterns.filter((pattern) => /\/[imsuv]+"$/.test(pattern))).toEqual([]);
});

test("the document requires every path parameter, and calls no parameter nullable", async () => {
  const { paths } = await dormouse.as(undefined).ok("GET", "/api/openapi.json");
  const parameters = Object.values(paths)
    .flatMap(Object.values)
    .flatMap((operation) => operation.parameters ?? []);
  expect(parameters.filter((one) => one.in === "path" && !one.required)).toEqual([]);
  expect(parameters.filter(({ schema }) => [schema.type].flat().includes("null"))).toEqual([]);
});
