// One account with every feature in use. The fixtures are made from it, and the fuzzers start from it.
import { expect } from "vitest";
import { BELONGINGS } from "./belongings.ts";
import { chatGptChat } from "./exports.ts";
import { ask, eventually, inThread, mention, newOwner } from "./household.ts";
import { startMatrix } from "./matrix.ts";
import { listen, READS, toolServer } from "./mcp.ts";
import { outline, step, use } from "./outlines.ts";
import { pdf } from "./pdf.ts";
import { planUser, scriptPlan } from "./plans.ts";
import { scriptedEmbedder } from "./scripted-embedder.ts";
import { serve } from "./serve.ts";
import { startTelegram } from "./telegram.ts";
import { operatorOf, visitor } from "./visitor.ts";
import { recording, startVoice } from "./voice.ts";

export const SECRET = "tr0mbone-and-marmalade";

/** A sealed Dormouse with every service that it can use. */
export async function startEverything() {
  const [embedder, mcp] = [await serve(scriptedEmbedder().fetch), await listen()];
  const [voice, telegram] = [await startVoice(), await startTelegram()];
  mcp.handle = toolServer([{ name: "tides", annotations: READS, run: () => "High water at noon" }]).handle;
  const matrix = await startMatrix(
    {
      ...voice.vars,
      ...telegram.settings,
      MODEL_EMBEDDING: "small-64",
      MODEL_EMBEDDING_BASE_URL: embedder.url,
      FETCH_ALLOWED_ORIGINS: mcp.origin,
    },
    { sealed: true },
  );
  await telegram.register(matrix.dormouse);
  return {
    matrix,
    telegram,
    dormouse: matrix.dormouse,
    mcpUrl: `${mcp.origin}/mcp`,
    async stop() {
      await matrix.stop();
      embedder.stop();
      mcp.stop();
      voice.stop();
      telegram.stop();
    },
  };
}

export const configWith = (mcpUrl) => ({
  agents: {
    assistant: { instructions: "Use metric units.", delegate_to: ["cook"], thread_exports: true },
    cook: { display_name: "Köchin", role: "Cooks", model: "quick", tools: ["file_*"], rooms: ["galley"] },
  },
  teams: { crew: { agents: ["assistant", "cook"] } },
  rooms: { galley: { guests: ["*"] } },
  guest_allowance: { daily_tokens: 100_000 },
  models: { quick: { id: "scripted" } },
  mcp_servers: { harbour: { url: mcpUrl, bearer_secret: "HARBOUR" } },
  knowledge_bases: { notes: { folder: "notes", exclude: ["*.bak"] } },
  skills: { knots: { description: "Use for knots.", instructions: "Prefer the bowline." } },
  commands: { log: "Write up the day: {args}" },
  schedules: { review: { text: "Review the season", cron: "0 9 29 2 *", timezone: "Europe/Berlin" } },
  heartbeat: { enabled: true, every: "12h" },
  automatrix: { enabled: false, runs_per_day: 3 },
  voice: { replies: "auto", language: "de" },
  webhooks: { buoy: { prompt: "Read {{payload}}" } },
});

export const SKILL = `---
name: anchoring
description: Use when the user asks where to anchor.
metadata: { depth: [3, 5] }
---
Pay out five times the depth.
`;

/** A new feature that stores anything gets a few lines here. `npm run fixtures` fails while a table stays empty. */
export async function useEverything(world) {
  const { matrix, dormouse, mcpUrl } = world;
  const browser = visitor(dormouse);
  await browser.signUp();
  const signedUp = await browser.api();
  await signedUp.ok("PUT", "/api/secrets/HARBOUR", { value: SECRET, destination: new URL(mcpUrl).origin });
  const owner = await newOwner(matrix, configWith(mcpUrl), await matrix.newEncryptedPerson(), signedUp);
  const { api } = owner;
  const belongings = { api, browser, mcpUrl, url: dormouse.url };

  const boat = await remember(api);
  await keepFiles(api);
  await talk(dormouse, api);
  await api.ok("POST", "/api/mcp/servers/harbour/refresh");
  expect(await api.use("harbour__tides", {}, "tides")).toContain("High water");
  for (const kind of [
    "/api/grants/{id}",
    "/api/changes/{id}",
    "/api/auth/passkeys/{id}",
    "/api/computers/{name}",
  ])
    await BELONGINGS[kind](belongings);
  const hook = await setWork(api);
  const guest = await chatOnMatrix(world, owner, boat);
  await chatOnTelegram(world.telegram, api);
  await runPlan(dormouse, api);
  await operate(dormouse);
  const { key } = await api.ok("POST", "/api/keys", { name: "Laptop" });
  return { browser, owner, guest, key, hook };
}

async function remember(api) {
  const [boat, quay] = [await api.store("The boat is called Marzipan"), await api.store("The quay is east")];
  await api.ok("POST", "/api/edges", { from: boat, type: "references", to: quay });
  await api.ok("PUT", `/api/memories/${quay}`, { type: "fact", statement: "The quay is west" });
  await api.ok("PATCH", `/api/memories/${boat}`, { pinned: true });
  await api.store("Der Hund heißt Möwe, 犬の名前", {
    tags: ["dog"],
    frames: [{ verb: "find", kind: "asset", ref: "Möwe" }],
  });
  await api.store("The safe opens with xylophone");
  await api.ok("POST", "/api/forget", { text: "xylophone" });
  await api.ok("POST", "/api/journal/snapshots");
  return boat;
}

async function keepFiles(api) {
  await api.upload("notes/plan.md", "A draft");
  await api.upload("notes/plan.md", "# Plan\n\nSail to Ærøskøbing in June.");
  await api.upload("notes/lease.pdf", pdf(["The berth is number 12", "It costs 40 a month"]));
  await api.upload("chart.png", Uint8Array.from([137, 80, 78, 71, 0, 255]));
  await api.upload("skills/anchoring/SKILL.md", SKILL);
}

async function talk({ model, url }, api) {
  await api.ask("/timezone Europe/Berlin");
  await api.ask("What is the boat called?");
  await api.ask("What does this say?", "lease", { attachments: ["notes/lease.pdf"] });
  const headers = { Authorization: `Bearer ${api.token}` };
  const spoken = await fetch(`${url}/api/voice/messages`, {
    method: "POST",
    headers,
    body: recording("Cast off"),
  });
  expect((await api.outcome((await spoken.json()).run)).text).toContain("Cast off");
  await api.use("memory_recall", { query: "quay" }, "quay");
  model.cheap.on("a heron on the mast", () => ["A heron came up."]);
  await api.ask("There is a heron on the mast", "birds");
  await api.ask("/compact", "birds");
  await api.ok("POST", "/api/conversations/import/file", [chatGptChat("Ferries", "To Ghent?", "By train.")]);
  const messages = [
    { role: "system", content: "Be brief." },
    { role: "user", content: "Ahoy" },
  ];
  await api.ok("POST", "/v1/chat/completions", { model: "assistant", messages });
  const regretted = [{ role: "user", content: "A stowaway" }];
  await api.ok("POST", "/v1/chat/completions", { model: "assistant", messages: regretted });
  await api.ok("POST", "/api/forget", { text: "stowaway" });
}

async function setWork(api) {
  await api.ok("POST", "/api/schedules", {
    kind: "reminder",
    text: "Oil the winch",
    at: "2100-01-01T09:00Z",
  });
  await api.ok("POST", "/api/schedules/schedule:review/run");
  await api.ok("POST", "/api/schedules/schedule:review/pause");
  await api.ok("POST", "/api/tasks", { task: "Compare two sails" }, { "Idempotency-Key": "sails" });
  await api.ok("POST", "/api/automatrix/queue", { task: "Look into moorings" });
  const { url } = await api.ok("GET", "/api/webhooks/buoy");
  const hook = new URL(url).pathname;
  await api.ok("POST", hook, { waves: 2 }, { "Idempotency-Key": "first" });
  return hook;
}

async function chatOnMatrix({ matrix, dormouse }, owner, memory) {
  const { question } = await ask(owner, owner.dm, "An encrypted question");
  dormouse.model.cheap.on("Echo: Regatta", () => [JSON.stringify({ summary: "A regatta" })]);
  for (const day of [1, 2, 3, 4, 5]) await ask(owner, owner.dm, `Regatta day ${day}`, inThread(question));
  await eventually(async () => expect(await owner.replies(owner.dm)).toContain("🧵 A regatta"));

  const guest = await matrix.newPerson();
  const room = await owner.roomWith(["assistant"], [guest], { initial_state: [] });
  await ask(owner, room, "Hello, both", mention(owner.ids.assistant));
  await owner.api.ok("PATCH", "/api/config", { agents: { assistant: { guests: [guest.id] } } });
  await ask(guest, room, "Hello from a guest", mention(owner.ids.assistant));
  await owner.api.ok("POST", `/api/rooms/${encodeURIComponent(room)}/shares`, { what: memory });
  return guest;
}

async function chatOnTelegram(telegram, api) {
  const me = await telegram.linkedTo(api);
  await me.ask("Fair winds", "Echo: Fair winds");
  await me.newGroup();
}

async function runPlan({ model }, api) {
  const user = await planUser(api, undefined, { tools: ["builtin/memory_recall"] });
  const nodes = outline(use("look", "memory_recall", { query: "boat" }), step("write"));
  await user.until(await user.start(scriptPlan(model, { plan: nodes })), "completed");
}

async function operate(dormouse) {
  const operator = await operatorOf(dormouse);
  await operator.ok("PUT", "/api/operator/plans/family", { dailyTokens: 9_000_000 });
  await operator.ok(
    "POST",
    "/api/operator/invitations",
    { note: "For the crew", plan: "family" },
    { "Idempotency-Key": "crew" },
  );
}
