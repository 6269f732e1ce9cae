// Loaded ahead, because under vitest it takes longer than a test waits.
import "openai";
import { expect, onTestFinished, test, vi } from "vitest";
import { capLiftsAt } from "../../src/actor/billing/meter.ts";
import { embeddingJob } from "../../src/actor/builtins/embedding/job.ts";
import { dueEntries } from "../../src/platform/scheduler/queue.ts";
import { model, newUser } from "../support/actor.ts";
import { scriptedEmbedder } from "../support/scripted-embedder.ts";

const embedder = scriptedEmbedder();
vi.stubGlobal("fetch", (...args) => {
  const request = new Request(...args);
  return (request.url.endsWith("/embeddings") ? embedder : model).fetch(request);
});

const store = (user, statement) => user.ok("POST", "/api/memories", { type: "fact", statement });
const planned = (user) =>
  user.inside(({ db }) => dueEntries(db, Number.MAX_SAFE_INTEGER).filter(({ job }) => job === "embedding"));

async function userWithEmbedder() {
  const user = await newUser();
  await user.inside((actor) => {
    actor.env = { ...actor.env, MODEL_EMBEDDING: "scripted" };
  });
  onTestFinished(() => {
    embedder.script = undefined;
  });
  return user;
}

test("with no embedding model, nothing is planned and nothing is called", async () => {
  const user = await newUser();
  await store(user, "unset");
  await user.ok("GET", "/api/recall?q=unset");
  expect([await planned(user), await user.alarm(), embedder.saw("unset")]).toEqual([[], null, []]);
});

test("an idle account stops calling a provider that stays down, and takes it up again when it is used", async () => {
  const user = await userWithEmbedder();
  embedder.script = () => new Response(null, { status: 503 });
  await store(user, "Owns a puppy");
  await expect.poll(() => planned(user)).toMatchObject([{ failures: 1 }]);
  await user.inside(({ db }) => void db.$client.sql.exec("UPDATE agenda SET failures = 14"));
  await expect.poll(() => planned(user)).toEqual([]);
  await expect.poll(user.alarm).toBeNull();

  embedder.script = undefined;
  await expect.poll(async () => (await user.ok("GET", "/api/recall?q=hound")).hits).toHaveLength(1);
  await expect.poll(user.alarm).toBeNull();
});

test("it waits as long as a provider asks", async () => {
  const user = await userWithEmbedder();
  embedder.script = () => new Response(null, { status: 429, headers: { "Retry-After": "120" } });
  await store(user, "Too many");
  await expect.poll(() => planned(user)).toMatchObject([{ failures: 1 }]);
  expect((await planned(user))[0].due).toBeGreaterThan(Date.now() + 60_000);
});

test("near the cap it leaves the rest for turns and sleeps until the cap lifts, and at the cap recall uses keywords", async () => {
  const user = await userWithEmbedder();
  const capAt = (tokens) =>
    user.inside((actor) => {
      actor.env = { ...actor.env, PLAN_DAILY_TOKENS: tokens };
    });
  const recall = async (q) => (await user.recall(q)).map(({ text }) => text);
  await store(user, "Owns a puppy");
  await expect.poll(() => recall("hound")).toEqual(["Owns a puppy"]);
  const { cap, left } = await user.ok("GET", "/api/usage");

  await capAt(cap - left + 50);
  await store(user, "Keeps bees");
  await expect.poll(() => planned(user)).toMatchObject([{ due: capLiftsAt(), failures: 0 }]);
  expect(await recall("hound")).toEqual(["Owns a puppy"]);

  await capAt(cap - left);
  expect([await recall("hound"), await recall("bees")]).toEqual([[], ["Keeps bees"]]);
  expect(embedder.saw("bees")).toEqual([]);
  expect(await planned(user)).toMatchObject([{ due: capLiftsAt() }]);

  await capAt(cap);
  await user.inside((actor) => embeddingJob.run(actor, "", 0));
  expect(embedder.saw("Keeps bees")).toHaveLength(1);
});

test("a running turn's question is embedded only once the turn has ended", async () => {
  const user = await userWithEmbedder();
  const { promise, resolve } = Promise.withResolvers();
  model.on("slow question", () => promise);
  const run = await user.say("slow question");
  await expect.poll(() => model.requests("slow question")).toHaveLength(1);
  await user.inside((actor) => embeddingJob.run(actor, "", 0));
  expect(embedder.saw("slow question")).toEqual([]);
  await user.inside(() => resolve(["Done."]));
  await user.outcome(run);
  await expect.poll(() => embedder.saw("slow question")).toHaveLength(1);
});
