import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { decode } from "fast-png";
import { afterAll, expect, test } from "vitest";
import { anthropicApi, blocksOfType, failure, text, thinking, toolUse } from "../../support/anthropic-api.ts";
import { AUTH_SECRET, startDormouse } from "../../support/dormouse.ts";
import { chunk, refuse, scriptedModel } from "../../support/scripted-model.ts";
import { serve } from "../../support/serve.ts";
import { operatorOf } from "../../support/visitor.ts";

const claude = anthropicApi();
const server = await serve(claude.fetch);
const dormouse = await startDormouse({
  MODEL_BASE_URL: server.url,
  MODEL_PROVIDER: "anthropic",
  MODEL_MAIN: "claude-sonnet-5-6",
  MODEL_WORKSPACE_ID: "wrkspc_01",
});
const operator = await operatorOf(dormouse);
afterAll(async () => {
  await dormouse.stop();
  server.stop();
});

async function health() {
  const { services } = await operator.ok("GET", "/api/operator/health");
  return Object.fromEntries(services.map(({ name, status, detail }) => [name, `${status}: ${detail}`]));
}

const command = () =>
  promisify(execFile)("node", ["scripts/commands/operator.ts", "--url", dormouse.url, "health"], {
    env: { ...process.env, AUTH_SECRET },
  });

function capable(request) {
  const [image] = blocksOfType(request, "image");
  if (image)
    return [text(decode(Buffer.from(image.source.data, "base64")).data[0] === 255 ? "Red." : "Black.")];
  const calls = request.tools && blocksOfType(request, "tool_result").length === 0;
  return calls ? [thinking(), toolUse(request.tools[0].name, { locker: 7 })] : [text("OK")];
}

test("a model that calls tools, sees images and caches passes, in the API and the command", async () => {
  claude.script = capable;
  expect(await health()).toMatchObject({
    model: "ok: claude-sonnet-5-6",
    "tool calls": "ok: It called a tool and took the result.",
    images: "ok: It saw an image.",
    "prompt cache": expect.stringMatching(/^ok: \d{4} of \d{4} tokens came from the cache/),
  });
  expect(claude.faults).toEqual([]);
  expect(claude.requests[0].headers["anthropic-workspace-id"]).toBe("wrkspc_01");
  expect((await command()).stdout).toMatch(/^ok +prompt cache +\d+ of/m);
});

test("a model that does not answer is asked nothing more", async () => {
  claude.script = () => failure(400, "invalid_request_error", "anthropic-workspace-id is required");
  claude.requests.length = 0;
  expect((await health()).model).toMatch(/^failing: .*MODEL_WORKSPACE_ID/);
  expect(claude.requests).toHaveLength(1);
});

test("each ability that is missing is named with its cause, and the command fails", async () => {
  const weak = scriptedModel();
  const plain = await serve(weak.fetch);
  await dormouse.restart({ MODEL_BASE_URL: plain.url, MODEL_PROVIDER: "" });
  weak.on("", () => ["I cannot."]);
  expect(await health()).toMatchObject({
    "tool calls": expect.stringMatching(/^failing: The model did not call the tool.*"I cannot\."/),
    images: expect.stringMatching(/^failing: The model may not see images/),
    "prompt cache": expect.stringMatching(/^failing: The provider reports no token counts/),
  });

  weak.on("", ({ prompt, tools, results }) => {
    if (prompt.includes("image_url")) return refuse(400, "no images");
    if (results.length > 0) return refuse(400, "content must not be null");
    if (tools) return [{ name: tools[0].function.name, arguments: '{"locker":7}' }];
    return ["OK", { ...chunk({}, "stop"), usage: { prompt_tokens: 5000 } }];
  });
  const { code, stdout, stderr } = await command().catch((error) => error);
  plain.stop();
  expect(stdout).toMatch(/^failing +tool calls +.*failed on its result.*content must not be null/m);
  expect(stdout).toMatch(/^failing +images +The model refused an image/m);
  expect(stdout).toMatch(/^failing +prompt cache +A prompt of 5000 tokens .* none as cached/m);
  expect([code, stderr]).toEqual([1, expect.stringContaining("Failing: tool calls, images, prompt cache.")]);
});
