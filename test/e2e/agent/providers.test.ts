import { afterAll, beforeEach, describe, expect, test } from "vitest";
import { anthropicApi, blocksOfType, failure, text, thinking, toolUse } from "../../support/anthropic-api.ts";
import { shownText } from "../../support/client.ts";
import { startDormouse } from "../../support/dormouse.ts";
import { withFiles } from "../../support/files.ts";
import { pdf } from "../../support/pdf.ts";
import { SCHEMA_FAULTS } from "../../support/schema-rules.ts";
import { call, never, refuse, scriptedModel } from "../../support/scripted-model.ts";
import { serve } from "../../support/serve.ts";

const claude = anthropicApi();
const other = scriptedModel();
const unlisted = anthropicApi();
const servers = await Promise.all([claude, other, unlisted].map(({ fetch }) => serve(fetch)));
const [claudeUrl, otherUrl, unlistedUrl] = servers.map(({ url }) => url);
const dormouse = await startDormouse({ FETCH_ALLOWED_ORIGINS: `${claudeUrl},${otherUrl}` });
afterAll(async () => {
  await dormouse.stop();
  for (const server of servers) server.stop();
});
beforeEach(() => {
  claude.requests.length = 0;
  claude.faults.length = 0;
});

async function userWith(model) {
  const user = withFiles(await dormouse.newUser(), dormouse.url);
  await user.ok("PUT", "/api/secrets/KEY", {
    value: "sk-the-users-key",
    destination: new URL(model.base_url).origin,
  });
  await user.ok("PUT", "/api/config", {
    models: { own: { secret: "KEY", ...model } },
    agents: { assistant: { model: "own" } },
  });
  return user;
}

describe("Anthropic", () => {
  const userOfClaude = (more) =>
    userWith({ id: "claude-sonnet-5-6", base_url: `${claudeUrl}/v1`, provider: "anthropic", ...more });
  const hasResult = ({ messages }) => messages.at(-1).content[0].type === "tool_result";
  const remembers = (request) =>
    hasResult(request)
      ? [thinking("Done."), text("Noted.")]
      : [thinking("Keep it."), toolUse("remember", { statement: "Likes tea" })];
  const thoughts = () => claude.requests.map((request) => blocksOfType(request, "thinking").length);

  test("calls tools through its own API, and gets its thinking back within the turn but not after it", async () => {
    const user = await userOfClaude({ workspace_id: "wrkspc_01" });
    claude.script = remembers;
    expect(await user.ask("I like tea")).toEqual({ status: "completed", text: "Noted." });
    expect(await user.recall("tea")).toContainEqual(expect.objectContaining({ text: "Likes tea" }));
    await user.ask("And again");
    expect([claude.faults, thoughts()]).toEqual([[], [0, 1, 0, 1]]);
    const { headers } = claude.requests[0];
    expect(headers["anthropic-workspace-id"]).toBe("wrkspc_01");
    expect(headers["x-api-key"] ?? headers.authorization).toContain("sk-the-users-key");
  });

  test("serves from its cache all that the turn before had it write", async () => {
    const user = await userOfClaude();
    claude.script = () => [text("So it is.")];
    for (const day of ["Monday", "Tuesday", "Wednesday", "Thursday"]) await user.ask(`It is ${day}`);
    const usages = claude.requests.map(({ usage }) => usage);
    const read = usages.map((usage) => usage.cache_read_input_tokens);
    const held = usages.map((usage) => usage.cache_read_input_tokens + usage.cache_creation_input_tokens);
    expect(read.slice(1)).toEqual(held.slice(0, -1));
    expect(read[3]).toBeGreaterThan(read[2]);
    const { usage } = await user.ok("GET", "/api/usage");
    expect(usage.find(({ cause }) => cause === "chat").cached).toBe(
      read.reduce((sum, tokens) => sum + tokens),
    );
  });

  test("gets its thinking back after a restart, if the request is still the same", async () => {
    const user = await userOfClaude();
    const look = [thinking("Look."), toolUse("memory_recall", { query: "tea" })];
    claude.script = (request) => (hasResult(request) ? never() : look);
    const run = await user.say("What do I like?");
    await expect.poll(() => claude.requests.length).toBe(2);
    claude.script = () => [text("Tea.")];
    await dormouse.restart();
    expect(await user.outcome(run)).toEqual({ status: "completed", text: "Tea." });
    // The clock in the prompt may have moved on.
    const [, before, after] = claude.requests.map(({ system, messages }) =>
      JSON.stringify([system, messages[0]]),
    );
    expect([claude.faults, thoughts()]).toEqual([[], [0, 1, before === after ? 1 : 0]]);
  });

  test("is sent images, PDFs and scans as files, and another model gets a PDF's text", async () => {
    const user = await userOfClaude();
    const lease = pdf(["The rent is 900.", "The lease ends in August."]);
    await user.upload("lease.pdf", lease);
    await user.upload("scan.pdf", pdf([""]));
    await user.upload("cat.png", Buffer.from("89504e470d0a1a0a", "hex"));
    claude.script = () => [text("Read.")];
    const attachments = ["lease.pdf", "scan.pdf", "cat.png"];
    expect(await user.ask("Read these", "main", { attachments })).toEqual({
      status: "completed",
      text: "Read.",
    });
    const [request] = claude.requests;
    expect(request.messages.at(-1).content.slice(-4)).toMatchObject([
      { type: "document", title: "lease.pdf", source: { data: Buffer.from(lease).toString("base64") } },
      { type: "document", title: "scan.pdf" },
      { type: "image", source: { media_type: "image/png" } },
      { type: "text", text: expect.not.stringMatching(/The rent|cannot be read/) },
    ]);

    await user.ask("Read those", "other", { attachments, model: "scripted" });
    expect(dormouse.model.requests("Read those")[0].question).toMatch(
      /ends in August.*scan\.pdf, which cannot be read/s,
    );
  });

  test("alone makes a scan worth attaching", async () => {
    const user = withFiles(await dormouse.newUser(), dormouse.url);
    await user.upload("scan.pdf", pdf([""]));
    expect(
      await user.request("POST", "/api/chat", { message: "Read it", attachments: ["scan.pdf"] }),
    ).toMatchObject({
      status: 400,
      body: { error: { message: expect.stringContaining("may be a scan") } },
    });
  });

  test("with a key that needs a workspace says where to name it", async () => {
    const user = await userOfClaude();
    claude.script = () => failure(400, "invalid_request_error", "anthropic-workspace-id is required");
    expect(await user.ask("Hello")).toEqual({
      status: "failed",
      text: expect.stringContaining("models.own.workspace_id"),
    });
  });

  test("on a loopback address that the operator has not listed is never called", async () => {
    const user = await userOfClaude({ base_url: unlistedUrl });
    expect((await user.ask("Hello")).text).toContain("address cannot be used");
    expect(unlisted.requests).toEqual([]);
  });
});

test.each(["gemini", "ollama", "workers-ai"])(
  "%s takes a turn's tools and their results",
  async (provider) => {
    const user = await userWith({ id: "any", base_url: otherUrl, provider });
    other.on(`to ${provider}`, ({ tools, messages, results }) => {
      const faults = tools.flatMap((tool) => SCHEMA_FAULTS[provider](tool.function.parameters));
      if (provider === "workers-ai" && messages.some(({ content }) => typeof content !== "string"))
        faults.push("content");
      if (faults.length > 0) return refuse(400, faults.join());
      return results.length > 0 ? ["Found."] : [call("memory_recall", { query: "x" })];
    });
    expect(await user.ask(`Hello to ${provider}`)).toEqual({ status: "completed", text: "Found." });
  },
);

describe("markup in a model's text", () => {
  const { model } = dormouse;

  test("that is reasoning is not shown, stored or recalled", async () => {
    const user = await dormouse.newUser();
    model.on("5 and 7", () => ["<th", "ink>\nThe user wants a walrus.\n</thi", "nk>\n\nIt is 12."]);
    const events = await Array.fromAsync(user.events(await user.say("Add 5 and 7")));
    expect([shownText(events), events.at(-1).data]).toEqual([
      "It is 12.",
      { status: "completed", text: "It is 12." },
    ]);
    expect(
      JSON.stringify([
        events,
        await user.ok("GET", "/api/conversations/main/messages"),
        await user.recall("walrus"),
      ]),
    ).not.toContain("walrus");
  });

  test("that is a tool call sets the reminder", async () => {
    const user = await dormouse.newUser();
    const markup =
      '<tool_call>\n{"name":"set_reminder","arguments":{"text":"Water the fern","in_minutes":30}}\n</tool_call>\n';
    model.on("my fern", ({ results }) => [results.length > 0 ? "It is set." : markup]);
    expect(await user.ask("Remind me of my fern")).toEqual({ status: "completed", text: "It is set." });
    expect((await user.ok("GET", "/api/schedules")).schedules).toMatchObject([{ text: "Water the fern" }]);
  });

  test("that stays unreadable fails the turn in plain words", async () => {
    const user = await dormouse.newUser();
    model.on("my cactus", () => ["<tool_call>{set_reminder: cactus}</tool_call>"]);
    expect(await user.ask("Remind me of my cactus")).toEqual({
      status: "failed",
      text: expect.stringMatching(/^The model wrote a tool call as text[^<]*$/),
    });
  });
});
