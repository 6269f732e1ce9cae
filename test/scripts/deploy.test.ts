import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { root } from "../../scripts/system/paths.ts";
import { serve } from "../support/serve.ts";
import { npmRun, temporaryDirectory } from "./checkout.ts";

const MODEL = "MODEL_BASE_URL=https://model.example.org/v1\nMODEL_MAIN=main\nMODEL_API_KEY='a $ecret key'\n";

/** Wrangler is pointed at a Cloudflare on loopback, which knows of some secrets and refuses all else. */
async function deploy(settings, args, secrets = undefined) {
  const asked = [];
  const cloudflare = await serve(({ method, url }) => {
    asked.push(`${method} ${new URL(url).pathname}`);
    if (!url.endsWith("/secrets"))
      return Response.json({ success: false, errors: [{ code: 1, message: "No further" }] }, { status: 400 });
    if (secrets)
      return Response.json({ success: true, errors: [], result: secrets.map((name) => ({ name })) });
    return Response.json(
      { success: false, errors: [{ code: 10007, message: "Not found" }] },
      { status: 404 },
    );
  });
  onTestFinished(cloudflare.stop);
  const file = join(temporaryDirectory(), "cloudflare.env");
  if (settings) writeFileSync(file, settings);
  const running = npmRun(root, "deploy", ["--settings", file, ...args], {
    CLOUDFLARE_API_BASE_URL: cloudflare.url,
    CLOUDFLARE_API_TOKEN: "a-token-of-the-tests",
    CLOUDFLARE_ACCOUNT_ID: "0".repeat(32),
  });
  return {
    status: await running.closed,
    output: running.output(),
    asked,
    file,
    written: readFileSync(file, "utf8"),
  };
}

test("a dry run passes wrangler's checks with the bundle inside the size limit, and changes nothing", async () => {
  const { status, output, asked, written } = await deploy(MODEL, ["--dry-run"]);
  expect(output).toContain("within Cloudflare's limit");
  expect(Number(/Total Upload: .* gzip: ([\d.]+) KiB/.exec(output)[1]) * 1024).toBeLessThan(10_000_000);
  expect(output).not.toContain("$ecret");
  expect({ status, asked, written }).toEqual({ status: 0, asked: [], written: MODEL });
});

test("the first run writes a private file to fill in, and names what is missing", async () => {
  const { status, output, asked, file } = await deploy(undefined, []);
  expect(output).toMatch(/Nothing was deployed.*MODEL_BASE_URL is missing/s);
  expect({ status, asked, mode: statSync(file).mode & 0o777 }).toEqual({ status: 1, asked: [], mode: 0o600 });
});

test("a weak secret, half a group of settings and a private address are each named", async () => {
  const { status, output } = await deploy(
    "MODEL_BASE_URL=http://localhost:1/v1\nMODEL_MAIN=m\nAUTH_SECRET=short\nMAIL_FROM=a@example.org",
    [],
  );
  expect(status).toBe(1);
  expect(output).toMatch(
    /AUTH_SECRET must have at least 32.*MAIL_API_KEY is missing.*cannot reach http:\/\/localhost:1/s,
  );
});

test("a public address without a name is refused too", async () => {
  const { status, output } = await deploy(`${MODEL}\nFETCH_ALLOWED_ORIGINS=http://1.2.3.4:8000`, [
    "--dry-run",
  ]);
  expect(output).toContain("cannot reach http://1.2.3.4:8000: a Worker connects to names only");
  expect(status).toBe(1);
});

test("secrets are generated for a new Worker, and never in place of a deployed one's", async () => {
  const fresh = await deploy(MODEL, []);
  expect(fresh.written).toMatch(/^AUTH_SECRET=\w{64}\nENCRYPTION_KEY=\w{64}$/m);
  expect(fresh).toMatchObject({ status: 1, output: expect.stringContaining("No further") });

  const existing = await deploy(MODEL, [], ["AUTH_SECRET", "MODEL_MAIN"]);
  expect(existing).toMatchObject({
    status: 1,
    output: expect.stringContaining("sign everyone out"),
    written: MODEL,
  });
  expect(existing.asked).toEqual([expect.stringMatching(/^GET .*secrets$/)]);
}, 240_000);
