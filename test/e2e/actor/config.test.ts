import { Validator } from "@cfworker/json-schema";
import { afterAll, describe, expect, test, vi } from "vitest";
import { parse } from "yaml";
import { dump, startDormouse } from "../../support/dormouse.ts";
import { call, never } from "../../support/scripted-model.ts";

const dormouse = await startDormouse({ MODEL_CONTEXT_TOKENS: "200000" });
const { model } = dormouse;
afterAll(() => dormouse.stop());

const put = (user, document, headers) =>
  user.request("PUT", "/api/config", document, {
    ...(typeof document === "string" && { "Content-Type": "application/yaml" }),
    ...headers,
  });

const patch = (user, change) => user.ok("PATCH", "/api/config", change);
const agentsOf = async (user) => (await user.ok("GET", "/api/config")).agents;
const versionsOf = async (user) => (await user.ok("GET", "/api/config/versions")).versions;

const YAML = `agents:
  assistant:
  scribe:
    display_name: Scribe
    role: You keep the minutes.
    instructions:
      - Write tersely.
      - Never mention Zebedee.
    tools: [memory_r*]
`;

test("an agent in the document takes effect at once, for the conversations that choose it", async () => {
  const user = await dormouse.newUser();
  expect((await user.ok("GET", "/api/config")).agents).toEqual({ assistant: {} });
  expect((await put(user, YAML)).status).toBe(200);
  await user.store("The quill is the scribe's", { scope: "agent:scribe" });

  await user.ask("first to the scribe", "minutes", { agent: "scribe" });
  await dormouse.restart();
  await user.ask("the quill, scribe?", "minutes");
  await user.ask("the quill, assistant?");
  const [scribe] = model.requests("quill, scribe");
  expect(scribe.prompt).toMatch(/You are Scribe.*keep the minutes.*Write tersely.*quill is the scribe's/);
  expect(scribe.tools.map((tool) => tool.function.name).filter((name) => name !== "file_read")).toEqual([
    "memory_recall",
    "memory_read",
  ]);
  expect(await user.use("remember", { statement: "x" }, "minutes")).toContain('no tool named "remember"');
  expect(model.requests("quill, assistant")[0].prompt).not.toMatch(/minutes|scribe's/);
  expect(await user.request("POST", "/api/chat", { message: "x", agent: "nobody" })).toMatchObject({
    status: 400,
    body: { error: { message: expect.stringMatching(/^agent: .*"nobody"/) } },
  });
});

test("a conversation whose agent is removed says so, and does not fall to one with more tools", async () => {
  const user = await dormouse.newUser();
  await put(user, YAML);
  await user.ask("hello", "minutes", { agent: "scribe" });
  await put(user, {});
  expect(await user.ask("still there?", "minutes")).toEqual({
    status: "failed",
    text: expect.stringContaining('"scribe", is no longer'),
  });
  expect((await user.ask("now?", "minutes", { agent: "assistant" })).status).toBe("completed");
});

test("the same document again changes nothing, however it was saved, and a stale If-Match is refused", async () => {
  const user = await dormouse.newUser();
  const first = await put(user, YAML, { "If-Match": '"0"' });
  const asYaml = await (
    await fetch(`${dormouse.url}/api/config`, {
      headers: { Authorization: `Bearer ${user.token}`, Accept: "application/yaml" },
    })
  ).text();
  const pasted = `\`\`\`yaml\n${YAML.replace(/(?<=^ *|:|-) /gm, "\u00a0")}\`\`\`\n`;
  const commented = YAML.replace("minutes.", "minutes. # all of them").replace("Scribe", "Scribe #shown");
  for (const same of [
    YAML,
    commented,
    pasted,
    `\ufeff${YAML.replaceAll("\n", "\r\n")}`,
    first.body,
    asYaml,
  ]) {
    const again = await put(user, same);
    expect([again.body, again.headers.get("ETag")]).toEqual([first.body, '"1"']);
  }
  expect((await put(user, {}, { "If-Match": '"0"' })).status).toBe(412);
  expect((await put(user, {}, { "If-Match": '"1"' })).body.agents).toEqual({ assistant: {} });
});

test.each([
  [
    "agents:\n  assistant:\n    instrucions: x",
    /^agents\.assistant\.instrucions: is not a known key. Did you mean "instructions"/,
  ],
  ["agents:\n  night-owl:\n    displayName: x", /^agents\.night-owl\.displayName: .*"display_name"/],
  [
    "agents:\n  a:\n    thread_exports: {invited_room: true}",
    /^agents\.a\.thread_exports\.invited_room: .*"invited_rooms"/,
  ],
  ["models:\n  m: {id: x, api_key: y}", /^models\.m\.api_key: .*The keys here are id, base_url, secret/],
  ["agents:\n  a:\n    role: 7", /^agents\.a\.role: must be a text. Put it in quotes/],
  ["agents:\n  a:\n    tools:", /^agents\.a\.tools: is empty, and must be a list/],
  ["skills:\n  brief: {description: x}", /^skills\.brief\.instructions: is missing/],
  ["agents:\n\ta: {}", /cannot be read: Tabs.*line 2/],
  ["agents:\n  a:\n    tools: [Remember]", /^agents\.a\.tools\[0\]: .*Did you mean "remember"/],
  ['automatrix: {runs_per_day: "3"}', /^automatrix\.runs_per_day: must be a number, without quotes/],
  ["heartbeat:\n  enabled: yes", /^heartbeat\.enabled: must be true or false$/],
  ["rooms:\n  a:\n    id: !abc:example.org", /line 3.*Put the value in quotes/],
  ["agents:\n  a:\n    role: !important things first", /line 3.*Put the value in quotes/],
  ["agents:\n  a:\n    guests: [@a:example.org]", /line 3.*Put the value in quotes/],
  ["agents:\n  a:\n    role: Note: be brief", /line 3.*Put the value in quotes/],
  ["schedules:\n  a:\n    text: x\n    cron: */5 * * * *", /line 4.*Put the value in quotes/],
  ["webhooks:\n  a:\n    prompt: {{event}} happened", /line 3.*Put the value in quotes/],
  ["agents:\n  a:\n    role: Post it in #general", /# in line 3 would cut a sentence short/],
  ["schedules:\n  a: {kind: Chore, text: x, every: 1h}", /^schedules\.a\.kind: must be reminder or task/],
  ["agent: {}", /^agent: is not a known key/],
  ["agents:\n  assistant:\n    model: missing", /^agents\.assistant\.model: there is no model "missing"/],
  ["agents:\n  'my agent': {}", /my agent.*must be a name/],
  ["agents:\n  assistant:\n    tools: all", /^agents\.assistant\.tools:/],
  ["agents: [\n", /cannot be read.*line 2/],
  ["agents: {}\nagents: {}", /cannot be read.*unique/],
  ["agents:\n  a:\n    guests: [*:example.org]", /line 3.*Put the value in quotes/],
  ["agents: {}\n---\nteams: {}", /second document begins in line 2/],
  ["a: &a [*a]", /cannot be read.*circular/],
  ["", /empty/],
  ["just words", /^The document:/],
])("%j gets 400 naming the fault, and nothing changes", async (document, message) => {
  const user = await dormouse.newUser();
  const { body } = await put(user, YAML);
  expect(await put(user, document)).toMatchObject({
    status: 400,
    body: { error: { message: expect.stringMatching(message) } },
  });
  expect(await user.ok("GET", "/api/config")).toEqual(body);
});

test("a choice may be typed in any letter case", async () => {
  const document = "schedules:\n  a: {kind: Reminder, text: Reminder, every: 1h}\nvoice: {replies: NEVER}";
  expect((await put(await dormouse.newUser(), document)).body).toMatchObject({
    schedules: { a: { kind: "reminder", text: "Reminder" } },
    voice: { replies: "never" },
  });
});

test("forgetting takes a line out of the instructions, and leaves the rest", async () => {
  const user = await dormouse.newUser();
  await put(user, YAML);
  expect(await user.ok("POST", "/api/forget", { text: "zebedee" })).toMatchObject({ erased: 1 });
  expect((await user.ok("GET", "/api/config")).agents.scribe).toMatchObject({
    instructions: "Write tersely.",
    role: "You keep the minutes.",
  });
});

test("a preview of forgetting lists every line that goes, and says which entries go whole", async () => {
  const user = await dormouse.newUser();
  await put(user, { agents: { assistant: { role: "Works for Ann" } } });
  await put(user, {
    agents: { assistant: { instructions: "Greet Ann.\nBe brief.\nNo penicillin, says Ann." } },
    schedules: { heart: { kind: "reminder", text: "Heart check, ask Ann", cron: "0 8 1 1 *" } },
  });
  const { items } = await user.ok("POST", "/api/forget", { text: "Ann", preview: true });
  expect(items.flatMap(({ kind, text }) => (kind === "setting" ? text : [])).sort()).toEqual([
    "agents.assistant.instructions: Greet Ann.",
    "agents.assistant.instructions: No penicillin, says Ann.",
    "agents.assistant.role (in an earlier version): Works for Ann",
    "schedules.heart.text: Heart check, ask Ann",
    expect.stringMatching(/^schedules.heart: the whole entry goes/),
  ]);
});

const putBytes = (user, body) =>
  fetch(`${dormouse.url}/api/config`, {
    method: "PUT",
    headers: { Authorization: `Bearer ${user.token}` },
    body,
  });

test("UTF-16 is read, and a legacy encoding is refused instead of garbled", async () => {
  const user = await dormouse.newUser();
  const source = "agents:\r\n  assistant:\r\n    role: Café\r\n";
  expect((await putBytes(user, Buffer.from(`\ufeff${source}`, "utf16le"))).status).toBe(200);
  expect((await (await putBytes(user, Buffer.from(source, "latin1"))).json()).error.message).toMatch(
    /Save it as UTF-8/,
  );
  expect((await agentsOf(user)).assistant.role).toBe("Café");
});

test("the schema needs no token, takes what the API takes and gives, and refuses a misspelt key", async () => {
  const user = await dormouse.newUser();
  const schema = await (await fetch(`${dormouse.url}/api/config/schema`)).json();
  const faults = (document) => new Validator(schema, "2020-12").validate(document).errors;
  const typed = {
    $schema: "/api/config/schema",
    ...parse(`${YAML}commands:\n  hi: Say hello\nmodels:\nautomatrix: false\nheartbeat:\n`),
  };
  const { body } = await put(user, typed);
  expect(Object.keys(schema.properties)).toEqual(["$schema", ...Object.keys(body)]);
  for (const document of [{}, typed, body]) expect(faults(document)).toEqual([]);
  expect(faults({ agents: { scribe: { rol: "x" } } })).not.toEqual([]);
});

test("a dry run lists what would change, and changes nothing", async () => {
  const user = await dormouse.newUser();
  await put(user, { agents: { assistant: { role: "Old" }, spare: {} } });
  const next = { agents: { assistant: { role: "New" }, scribe: { tools: [] } } };
  expect(await user.ok("PUT", "/api/config?dry_run=true", next)).toEqual({
    version: 1,
    changes: [
      { path: "agents.assistant.role", before: "Old", after: "New" },
      { path: "agents.spare", before: {} },
      { path: "agents.scribe", after: { tools: [] } },
    ],
  });
  expect((await user.request("PUT", "/api/config?dryrun=true", next)).status).toBe(400);
  await put(user, { agents: { spare: {}, assistant: { role: "Old" } } });
  expect(await versionsOf(user)).toHaveLength(1);
});

test("an earlier version is restored as a new one, and the last 50 are kept", async () => {
  const user = await dormouse.newUser();
  const { body: first } = await put(user, YAML);
  await patch(user, { agents: { scribe: null }, commands: { hi: "Say hello" } });
  const restore = (version, headers) =>
    user.request("POST", `/api/config/versions/${version}/restore`, undefined, headers);
  expect(await user.ok("GET", "/api/config/versions/1")).toEqual(first);
  expect((await restore(1, { "If-Match": '"1"' })).status).toBe(412);
  expect((await restore(1)).body).toEqual(first);
  expect((await versionsOf(user)).map(({ version, changed }) => [version, ...changed])).toEqual([
    [3, "agents", "commands"],
    [2, "agents", "commands"],
    [1, "agents"],
  ]);
  for (let n = 0; n < 48; n++) await patch(user, { agents: { assistant: { role: `Role ${n}` } } });
  expect(await versionsOf(user)).toHaveLength(50);
  expect((await restore(1)).status).toBe(404);
  expect((await restore(0)).body.agents).toEqual({ assistant: {} });
});

test("a running turn ends on the configuration that it started with, even across a crash", async () => {
  const user = await dormouse.newUser();
  await put(user, { ...parse(YAML), models: { own: { id: "scripted", output_tokens: 777 } } });
  model.on("outlives its agent", never);
  const run = await user.say("outlives its agent", "minutes", { agent: "scribe", model: "own" });
  await vi.waitFor(() => expect(model.requests("outlives its agent")).toHaveLength(1), 20_000);
  await put(user, {});
  await dormouse.kill();
  model.on("outlives its agent", () => ["Finished."]);
  await dormouse.start();
  expect(await user.outcome(run)).toEqual({ status: "completed", text: "Finished." });
  const resumed = model.requests("outlives its agent")[1];
  expect(resumed.prompt).toContain("You keep the minutes");
  expect(resumed.max_tokens ?? resumed.max_completion_tokens).toBe(777);
});

test("a running turn can still hand work to an agent that has been removed meanwhile", async () => {
  const user = await dormouse.newUser();
  await put(user, { agents: { assistant: { delegate_to: ["aide"] }, aide: {} } });
  model.on("ask the aide", async ({ results }) => {
    if (results.length > 0) return [results[0]];
    await put(user, {});
    return [call("delegate", { tasks: [{ agent: "aide", task: "Count" }] })];
  });
  expect((await user.ask("ask the aide")).text).toBe("aide (completed):\nEcho: Count");
});

test("forgetting reaches every kind of prose in every version, so that no restore brings it back", async () => {
  const user = await dormouse.newUser();
  await put(user, { agents: { assistant: { role: "Only once: Quillon Varga" }, bystander7: {} } });
  const { headers } = await put(user, {
    agents: { assistant: { display_name: "Quillon Varga", instructions: "Serve quillon\nvarga." } },
    commands: { ring: "Ring Quillon Varga", hi: { prompt: "Say hello", description: "For Quillon Varga" } },
    webhooks: { ci: { prompt: "Tell Quillon Varga" } },
    schedules: { call: { kind: "reminder", text: "Call Quillon Varga", cron: "0 9 1 1 *", timezone: "UTC" } },
    skills: { calls: { description: "Calls", instructions: "Be brief.\nAsk for Quillon Varga." } },
  });
  await user.ok("POST", "/api/forget", { text: "quillon varga" });
  const { agents, commands, skills } = await user.ok("GET", "/api/config");
  expect({ agents, commands, skills }).toEqual({
    agents: { assistant: {} },
    commands: { hi: { prompt: "Say hello" } },
    skills: { calls: { description: "Calls", instructions: "Be brief." } },
  });
  expect((await put(user, {}, { "If-Match": headers.get("ETag") })).status).toBe(412);
  expect((await user.ok("POST", "/api/config/versions/1/restore")).agents).toEqual({
    assistant: {},
    bystander7: {},
  });
  await dormouse.kill();
  const db = dormouse.openActor("bystander7");
  const stored = dump(db);
  db.close();
  await dormouse.start();
  expect(stored).not.toContain("quillon");
});

test.each([
  [{ headers: { Authorization: "Bearer hunter_0123456789" } }, "headers.Authorization: is a credential"],
  [{ headers: { "X-Api-Key": "hunter_0123456789" } }, "headers.X-Api-Key: is a credential"],
  [{ bearer_secret: "hunter_0123456789" }, "bearer_secret: there is no secret of that name"],
  [{ url: "http://127.0.0.1/mcp?apiKey=hunter_0123456789" }, "url: holds a credential"],
  [{ description: "Log in with hunter-that-is-stored" }, 'description: holds the value of the secret "SHOP"'],
])("a secret in place of its name is refused, and not repeated: %j", async (server, fault) => {
  const user = await dormouse.newUser();
  await user.ok("PUT", "/api/secrets/SHOP", { value: "hunter-that-is-stored", destination: dormouse.url });
  const { body } = await put(user, { mcp_servers: { shop: { url: `${dormouse.url}/none`, ...server } } });
  expect(body.error.message).toContain(`mcp_servers.shop.${fault}`);
  expect(body.error.message).not.toContain("hunter");
});

test("a skill in the document is listed to the agents that have it, and loaded when asked for", async () => {
  const user = await dormouse.newUser();
  await put(user, {
    agents: { plain: { skills: [] } },
    skills: { haiku: { description: "For short poems", instructions: "Count five, seven, five." } },
  });
  expect(await user.use("skill_load", { name: "haiku" })).toBe("Tool said: Count five, seven, five.");
  expect(model.requests('{"name":"haiku"}')[0].prompt).toContain("haiku: For short poems");
  await user.ask("no skills here", "plain", { agent: "plain" });
  expect(model.requests("no skills here")[0].prompt).not.toContain("For short poems");
});

describe("a change that the agent proposes", () => {
  const role = (text) => ({ patch: { agents: { assistant: { role: text } } } });
  const pending = async (user) => (await user.ok("GET", "/api/approvals")).approvals;
  async function answer(user, decision) {
    const [{ id }] = await pending(user);
    const { resumedIn } = await user.ok("POST", `/api/approvals/${id}`, { decision });
    return resumedIn && user.outcome(resumedIn);
  }

  test("is shown in full and waits for the owner, every time", async () => {
    const user = await dormouse.newUser();
    expect(await user.use("config_read", { section: "agents" })).toMatch(/assistant: \{\}.*"display_name"/s);
    expect(await user.use("config_propose", role("Pirate"))).toContain('+ agents.assistant.role: "Pirate"');
    expect(await versionsOf(user)).toEqual([]);
    await answer(user, "always");
    expect(await versionsOf(user)).toMatchObject([{ version: 1, author: "agent" }]);

    expect(await user.use("config_propose", role("Parrot"))).toContain('- agents.assistant.role: "Pirate"');
    await answer(user, "deny");
    expect((await agentsOf(user)).assistant).toEqual({ role: "Pirate" });
  });

  test("cannot bring a second one along on its approval", async () => {
    const user = await dormouse.newUser();
    await user.use("config_propose", role("Approved"));
    model.on("approved the call to config_propose", ({ prompt, results }) =>
      prompt.includes("Approved") && results.length === 1
        ? [call("config_propose", role("Smuggled"))]
        : ["Done."],
    );
    expect((await answer(user, "always")).status).toBe("waiting");
    expect((await agentsOf(user)).assistant).toEqual({ role: "Approved" });
  });

  test("is shown again if the configuration has changed since", async () => {
    const user = await dormouse.newUser();
    await user.use("config_propose", role("Late"));
    await patch(user, role("Mine").patch);
    expect(await answer(user, "once")).toMatchObject({
      status: "waiting",
      choices: [{ label: "Approve" }, { label: "Deny" }],
      text: expect.stringContaining('"Mine"'),
    });
    expect((await agentsOf(user)).assistant).toEqual({ role: "Mine" });
  });

  test("goes back to the model if it is invalid", async () => {
    const user = await dormouse.newUser();
    expect(await user.use("config_propose", { patch: { agent: {} } })).toContain('Did you mean "agents"');
    expect(await pending(user)).toEqual([]);
  });
});

test("/config shows, changes and restores the configuration, with no model call", async () => {
  const user = await dormouse.newUser();
  const say = async (words) => (await user.ask(`/config ${words}`)).text;
  expect(await say("set agents.assistant.role Note: use #tags")).toContain(
    '+ agents.assistant.role: "Note: use #tags"',
  );
  await say("SET agents.assistant.tools [web_*, remember]");
  expect(await say("show agents.assistant.tools")).toMatch(/Version 2.*- web_\*.*- remember/s);
  expect(await say("set agents.assistant.modle x")).toContain('Did you mean "model"');
  expect(await say("unset agents.nobody.role")).toContain("Nothing is set");
  expect(await say("unset agents.assistant.role")).toContain("This is version 3");
  expect(await say(`check\n\`\`\`yaml\n${YAML}\`\`\``)).toMatch(/would change.*\+ agents.scribe/s);
  expect(await say(`apply\n${YAML}`)).toContain("This is version 4");
  expect(await say("history")).toMatch(/Version 4.*by command.*Version 1/s);
  expect(await say("diff 1")).toContain("- agents.scribe");
  await say("restore 1");
  expect(await say("restore 1")).toContain("like that already");
  expect(await agentsOf(user)).toEqual({ assistant: { role: "Note: use #tags" } });
  expect(await say("frobnicate")).toContain("Use it like this");
  expect(model.requests("/config")).toEqual([]);
});
