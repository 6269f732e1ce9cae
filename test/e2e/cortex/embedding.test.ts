import { afterAll, afterEach, describe, expect, onTestFinished, test } from "vitest";
import { SMALLEST_EMBEDDER } from "../../../scripts/model/catalogue.ts";
import { startLocalEmbedder } from "../../../scripts/model/local-embedder.ts";
import { startDormouse } from "../../support/dormouse.ts";
import { scriptedEmbedder } from "../../support/scripted-embedder.ts";
import { never } from "../../support/scripted-model.ts";
import { serve } from "../../support/serve.ts";
import { INSTALL_TIMEOUT_MS } from "../../support/timeouts.ts";

const embedder = scriptedEmbedder();
const server = await serve(embedder.fetch);
const dormouse = await startDormouse({ MODEL_EMBEDDING: "first-384", MODEL_EMBEDDING_BASE_URL: server.url });
afterEach(() => {
  Object.assign(embedder, { script: undefined, dimensions: undefined, encode: (vector) => vector });
});
afterAll(async () => {
  await dormouse.stop();
  server.stop();
});

const store = async (user, statement) =>
  (await user.ok("POST", "/api/memories", { type: "fact", statement })).id;
const recall = async (user, q) =>
  (await user.ok("GET", `/api/recall?${new URLSearchParams({ q })}`)).hits.map(({ text }) => text);
const progress = (user) => user.ok("GET", "/api/embeddings");
const embedded = (user) => expect.poll(() => progress(user)).toMatchObject({ pending: 0 });
const failure = (status, message = "No.") => Response.json({ error: { message } }, { status });
const importTexts = (user, texts) =>
  user.ok("POST", "/api/conversations/import", {
    conversations: texts.map((text, id) => ({
      name: `old ${id}`,
      messages: [{ id: `${id}`, role: "user", text, at: "2024-01-01T00:00:00Z" }],
    })),
  });

async function withSettings(changes) {
  await dormouse.restart(changes);
  onTestFinished(() => dormouse.restart());
}

test("memories and messages are found by meaning, with no request to embed them, and unrelated ones are not", async () => {
  const [user, other] = [await dormouse.newUser(), await dormouse.newUser()];
  await store(user, "Owns a puppy");
  await user.ask("Saw my physician", "first");
  await expect.poll(() => embedder.saw("Echo: Saw my physician")).toHaveLength(1);
  await embedded(user);

  expect(await recall(user, "hound")).toEqual(["Owns a puppy"]);
  expect(await recall(user, "doctor")).toContain("Saw my physician");
  expect(await recall(user, "zeppelin")).toEqual([]);
  expect(await recall(other, "hound")).toEqual([]);
  await user.ask("Which hound?", "second");
  expect(dormouse.model.requests("Which hound?")[0].prompt).toContain("Owns a puppy");
  expect(JSON.stringify(embedder.requests)).not.toContain("the-model-key");
});

test("a paraphrase is not buried by many matches of a common word, nor by the same question asked before", async () => {
  const user = await dormouse.newUser();
  const notes = Array.from({ length: 30 }, (_, i) => `Name tag${i} label${i} list${i} note${i} item${i}.`);
  await importTexts(user, ["Bought puppy.", ...notes, ...Array(15).fill("Hound name?")]);
  await embedded(user);
  expect((await recall(user, "Hound name?")).slice(0, 6)).toContain("Bought puppy.");
});

test("an import is embedded in batches, within a provider's own limits, around a text that it refuses", async () => {
  const user = await dormouse.newUser();
  embedder.script = ({ input }) =>
    (input.length > 10 || input.some((text) => text.includes("poison") || text.length > 500)) && failure(400);
  const fillers = Array.from({ length: 70 }, (_, i) => `filler${i}`);
  const long = "automobile ".repeat(2000).trim();
  await importTexts(user, ["poison puppy", long, ...fillers, "physician"]);
  await embedded(user);

  expect(await progress(user)).toEqual({ model: "first-384", pending: 0, refused: 1 });
  expect(await recall(user, "doctor")).toEqual(["physician"]);
  expect((await recall(user, "car"))[0]).toContain("automobile");
  expect(await recall(user, "puppy")).toEqual(["poison puppy"]);
  const inputs = embedder.saw("filler").map(({ input }) => input);
  expect(inputs.length).toBeLessThan(30);
  expect(Math.max(...inputs.map((input) => input.length))).toBe(32);
  expect(Math.max(...inputs.flat().map((text) => text.length))).toBeLessThanOrEqual(1000);
});

test("a text that always brings the server down is passed over too", async () => {
  const user = await dormouse.newUser();
  embedder.script = ({ input }) => input.includes("crasher") && failure(500);
  await importTexts(user, ["crasher", "puppy"]);
  await embedded(user);
  expect(await progress(user)).toMatchObject({ refused: 1 });
  expect(await recall(user, "hound")).toEqual(["puppy"]);
});

test("while the provider fails, keywords answer; nothing is lost, and the log has none of its words", async () => {
  const user = await dormouse.newUser();
  await store(user, "Drives an automobile");
  await embedded(user);
  const answers = [failure(400, "Bad: kennel"), Response.json({ data: [] }), failure(429), failure(503)];
  embedder.script = () => (answers[embedder.saw("kennel").length - 1] ?? answers[3]).clone();
  await store(user, "puppy kennel");
  await expect.poll(() => embedder.saw("kennel").length).toBeGreaterThanOrEqual(3);
  expect(await recall(user, "automobile")).toEqual(["Drives an automobile"]);
  expect(await user.ask("Hello")).toMatchObject({ status: "completed" });

  embedder.script = undefined;
  await embedded(user);
  expect(await progress(user)).toMatchObject({ refused: 0 });
  expect(await recall(user, "hound")).toEqual(["puppy kennel"]);
  expect(dormouse.log).toContain("answered 400");
  expect(dormouse.log).not.toContain("kennel");
});

test("a provider that hangs is waited for once, even across a restart, and is used again when it is back", async () => {
  const user = await dormouse.newUser();
  await store(user, "Owns a puppy");
  await embedded(user);
  embedder.script = never;
  expect(await recall(user, "puppy first")).toEqual(["Owns a puppy"]);
  await dormouse.restart();
  expect(await recall(user, "puppy second")).toEqual(["Owns a puppy"]);
  expect([embedder.saw("puppy first").length, embedder.saw("puppy second").length]).toEqual([1, 0]);

  embedder.script = undefined;
  await expect.poll(() => recall(user, "hound")).toEqual(["Owns a puppy"]);
});

test("what is forgotten while the model works on it gets no vector", async () => {
  const user = await dormouse.newUser();
  const { promise, resolve } = Promise.withResolvers();
  embedder.script = () => promise;
  await store(user, "secret puppy");
  await importTexts(user, ["secret hound", "physician"]);
  await expect.poll(() => embedder.saw("secret puppy")).toHaveLength(1);
  await user.ok("POST", "/api/forget", { text: "secret" });
  resolve();
  await embedded(user);
  expect(await recall(user, "dog")).toEqual([]);
  expect(await recall(user, "doctor")).toEqual(["physician"]);
});

test("it starts again when the model changes, or the length of its vectors", async () => {
  const user = await dormouse.newUser();
  await store(user, "Owns a puppy");
  await embedded(user);
  await withSettings({ MODEL_EMBEDDING: "second-384" });
  await expect.poll(() => recall(user, "hound")).toEqual(["Owns a puppy"]);

  embedder.dimensions = 1536;
  await expect.poll(() => recall(user, "hound")).toEqual(["Owns a puppy"]);

  embedder.dimensions = 100;
  embedder.encode = (vector) => Buffer.from(new Float32Array(vector).buffer).toString("base64");
  await store(user, "Drives an automobile");
  await embedded(user);
  expect((await recall(user, "hound"))[0]).toBe("Owns a puppy");
  expect((await recall(user, "car"))[0]).toBe("Drives an automobile");
});

test("with no URL of its own it uses the chat provider and its key", async () => {
  await withSettings({ MODEL_BASE_URL: server.url, MODEL_EMBEDDING_BASE_URL: "" });
  await store(await dormouse.newUser(), "One provider for both");
  await expect
    .poll(() => embedder.saw("One provider")[0]?.headers.authorization)
    .toBe("Bearer the-model-key");
});

test("a wrong setting is named by /healthz, and turns go on by keywords", async () => {
  await withSettings({ MODEL_EMBEDDING_BASE_URL: "nowhere" });
  const user = await dormouse.newUser();
  expect(await (await fetch(`${dormouse.url}/healthz`)).text()).toContain("MODEL_EMBEDDING_BASE_URL");
  expect(await user.ask("Hello")).toMatchObject({ status: "completed" });
  expect(await progress(user)).toEqual({ model: null, pending: 0, refused: 0 });
});

describe("with a real model", () => {
  test("a paraphrase with no shared word is found, and a question about something else finds nothing", {
    timeout: INSTALL_TIMEOUT_MS,
  }, async () => {
    await withSettings(await startLocalEmbedder(SMALLEST_EMBEDDER));
    const user = await dormouse.newUser();
    await store(user, "Allergic to peanuts and shellfish");
    await store(user, "Drives a blue Volvo estate");
    await importTexts(user, [
      "We adopted a golden retriever puppy",
      "The rent goes up in March",
      "漢".repeat(900),
    ]);
    await embedded(user);

    expect(await progress(user)).toMatchObject({ refused: 0 });
    expect((await recall(user, "Which foods make me ill?"))[0]).toBe("Allergic to peanuts and shellfish");
    expect((await recall(user, "what car do I own"))[0]).toBe("Drives a blue Volvo estate");
    expect((await recall(user, "new dog"))[0]).toBe("We adopted a golden retriever puppy");
    expect(await recall(user, "Explain quantum chromodynamics")).toEqual([]);
  });
});
