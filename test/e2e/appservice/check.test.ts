import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { freePort } from "../../../scripts/ports.ts";
import { startMatrix } from "../../support/matrix.ts";

const matrix = await startMatrix();
const { dormouse, relay } = matrix;
const directory = mkdtempSync(join(tmpdir(), "check-"));
const registration = parse(readFileSync(matrix.registration, "utf8"));
afterEach(() => Object.assign(relay, { toSynapse: undefined, toDormouse: undefined }));
afterAll(async () => {
  await matrix.stop();
  rmSync(directory, { recursive: true });
});

/** Runs the command on the registration with some changes. It goes straight to Dormouse unless told otherwise. */
function check(changes = {}, args = ["--url", dormouse.url]) {
  const file = join(directory, "registration.yaml");
  writeFileSync(file, stringify({ ...registration, ...changes }));
  return new Promise((resolve) =>
    execFile(process.execPath, ["scripts/commands/matrix-check.ts", file, ...args], (error, stdout, stderr) =>
      resolve(`${error?.code ?? 0} ${stdout}${stderr}`),
    ),
  );
}

test("passes a registration that works", async () => {
  expect(await check({}, [])).toMatch(/^0 The tokens, URLs and namespace are right/);
});

test("names what is wrong in the file", async () => {
  expect(await check({ hs_token: "other" })).toMatch(/^1 Wrong token: MATRIX_HS_TOKEN/);
  expect(await check({ as_token: "other" })).toMatch(/^1 Wrong token: MATRIX_AS_TOKEN/);
  expect(await check({ id: "other" })).toMatch(/^1 Wrong token: .*id is not other/);
  expect(await check({ url: `${dormouse.url}/_matrix/app/v1` }, [])).toMatch(/^1 Wrong URL/);
  expect(await check({ url: `http://127.0.0.1:${await freePort()}` }, [])).toMatch(/^1 Wrong reachability/);
  expect(await check({ url: undefined })).toMatch(/^1 .* is not a registration.*url/s);
  const namespaces = { users: [{ exclusive: false, regex: "@dormouse.*" }] };
  expect(await check({ namespaces, rate_limited: undefined })).toMatch(
    /^1 .*exclusive: true.*\n.*rate_limited/,
  );
});

test("names a homeserver that is too old to know an appservice's devices", async () => {
  relay.toSynapse = ({ path }) =>
    path.endsWith("/whoami") ? Response.json({ user_id: "@old:localhost" }) : undefined;
  expect(await check()).toMatch(/^1 Wrong version: .*Synapse 1\.141/);
});

test.for([
  [403, /^1 Wrong token: The homeserver's hs_token/],
  [404, /^1 Wrong URL: The homeserver gets 404/],
  [502, /^1 Wrong reachability: The homeserver cannot reach Dormouse/],
])("names the fault when the homeserver's call gets %i", async ([status, verdict]) => {
  relay.toDormouse = () => Response.json({}, { status });
  expect(await check()).toMatch(verdict);
});

test.for([
  ["MATRIX_AS_TOKEN", () => "unloaded", /^1 Wrong token: The homeserver does not know the as_token/],
  ["MATRIX_PREFIX", () => "vole", /^1 Wrong namespace: .*@vole:localhost/],
  ["MATRIX_SERVER_NAME", () => "example.org", /^1 Wrong namespace: .*end in :localhost/],
  ["MATRIX_HOMESERVER_URL", () => dormouse.issuer.settings.AUTH_ISSUER, /^1 Wrong URL: .*not a homeserver/],
  [
    "MATRIX_HOMESERVER_URL",
    async () => `http://127.0.0.1:${await freePort()}`,
    /^1 Wrong reachability: Dormouse/,
  ],
  ["MATRIX_HOMESERVER_URL", () => "", /^1 Wrong setting: .*MATRIX_HOMESERVER_URL/],
])("names a wrong %s in the Worker", async ([name, value, verdict]) => {
  await dormouse.restart({ [name]: await value() });
  expect(await check(name === "MATRIX_AS_TOKEN" ? { as_token: "unloaded" } : {})).toMatch(verdict);
});
