import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { promisify } from "node:util";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { AUTH_SECRET, startDormouse } from "../../support/dormouse.ts";
import { withFiles } from "../../support/files.ts";
import { pdf } from "../../support/pdf.ts";
import { call, chunk } from "../../support/scripted-model.ts";
import { serve } from "../../support/serve.ts";
import { member, operatorOf } from "../../support/visitor.ts";

/** It costs $1 a million tokens in, $0.10 cached, $1.25 written to the cache and $5 out, and has a window of 200,000. */
const HAIKU = "claude-haiku-4-5";
const SETTINGS = {
  MODEL_MAIN: HAIKU,
  MODEL_OFFERED: "home-made, priced/by:hand, gpt-4o, gpt-6-luna",
  MODEL_PRICES: "priced/by:hand=2/8/0.5",
};
const dormouse = await startDormouse(SETTINGS);
const { model } = dormouse;
afterAll(() => dormouse.stop());

const billed = (prompt_tokens, cached_tokens, completion_tokens, cache_write_tokens = 0) => [
  chunk({}, "stop"),
  {
    choices: [],
    usage: { prompt_tokens, completion_tokens, prompt_tokens_details: { cached_tokens, cache_write_tokens } },
  },
];
model.on("billed", () => ["Ok.", ...billed(10_000, 8000, 500, 1000)]);
model.on("PDF", ({ prompt }) => [prompt.includes("End of page 60") ? "Read it all." : "Cut short."]);

const chatRows = async (user) =>
  (await user.ok("GET", "/api/usage")).usage.filter(({ cause }) => cause === "chat");
const on = async (name, user) => {
  await user.ok("PUT", "/api/config", {
    models: { chosen: { id: name } },
    agents: { assistant: { model: "chosen" } },
  });
  return user;
};

describe("cost", () => {
  test("a user is shown fresh, cached and output tokens apart, with their cost", async () => {
    const user = await dormouse.newUser();
    await user.ask("billed");
    await user.ask("billed");
    expect(await chatRows(user)).toMatchObject([
      {
        input: 20_000,
        cached: 16_000,
        cacheWritten: 2000,
        output: 1000,
        tokens: 6600,
        cost: 0.0111,
        unpriced: 0,
      },
    ]);
    expect((await user.ask("/usage")).text).toContain(
      "$0.011 for 4,000 fresh, 16,000 cached and 1,000 output tokens (80% of input cached)",
    );
  });

  test("a model with no known price shows none, and a sum says what it leaves out", async () => {
    const user = await on("home-made", await dormouse.newUser());
    await user.ask("billed");
    expect(await chatRows(user)).toMatchObject([{ cached: 8000, tokens: 3300, cost: null, unpriced: 1 }]);
    const { text } = await user.ask("/usage");
    expect(text).toContain("price not known");
    expect(text).not.toContain("$");

    await (await on(HAIKU, user)).ask("billed");
    expect((await user.ask("/usage")).text).toMatch(/\$0\.005\d for .*plus \d calls? at an unknown price/);
  });

  test("the operator's own prices are used, and a cached token counts for the share that it costs", async () => {
    const user = await on("priced/by:hand", await dormouse.newUser());
    await user.ask("billed");
    expect(await chatRows(user)).toMatchObject([{ cost: 0.012, tokens: 2000 + 8000 / 4 + 500 }]);
  });

  test("a long request is charged the higher price that its provider asks for it", async () => {
    const user = await on("gpt-6-luna", await dormouse.newUser());
    model.on("very long", () => ["Ok.", ...billed(300_000, 0, 0)]);
    await user.ask("very long");
    expect(await chatRows(user)).toMatchObject([{ cost: 0.06 }]);
  });

  test("the operator sees what they pay for, and not what goes to a user's own provider", async () => {
    const { url, stop } = await serve(model.fetch);
    onTestFinished(stop);
    const own = await startDormouse({
      MODEL_MAIN: HAIKU,
      MODEL_PRICES: "cheap=0/0",
      FETCH_ALLOWED_ORIGINS: url,
    });
    onTestFinished(own.stop);
    own.model.on("billed", () => ["Ok.", ...billed(10_000, 8000, 500, 1000)]);
    const { user, path, form } = await member(own);
    await user.ok("PUT", "/api/config", {
      models: { mine: { id: HAIKU, base_url: `${url}/v1` } },
      agents: { assistant: { model: "mine" } },
    });
    await user.ask("billed");
    await (await on(HAIKU, user)).ask("billed");
    expect(await chatRows(user)).toMatchObject([{ calls: 2, cost: 0.0111, ownKey: 10_500 }]);

    const operator = await operatorOf(own);
    const paid = { cached: 8000, cacheWritten: 1000, cost: 0.00555, unpriced: 0 };
    await expect
      .poll(() => operator.ok("GET", "/api/operator/usage"))
      .toMatchObject({ days: [paid], heaviest: [paid] });
    expect((await operator.ok("GET", path)).costToday).toBeCloseTo(0.00555, 9);
    const { stdout } = await promisify(execFile)(
      "node",
      ["scripts/commands/operator.ts", "--url", own.url, "usage"],
      {
        env: { ...process.env, AUTH_SECRET },
      },
    );
    expect(stdout).toMatch(new RegExp(`${form.email}: \\$0\\.005\\d for [\\d,]+ fresh, 8,000 cached`));
  });

  test("prices that cannot be read are reported by name", async () => {
    await dormouse.restart({ MODEL_PRICES: "mine=3 dollars" });
    onTestFinished(() => dormouse.restart());
    expect(await (await fetch(`${dormouse.url}/healthz`)).text()).toMatch(
      /MODEL_PRICES must be a list.*mine=3 dollars/,
    );
  });

  test("version 0.1.0's rows keep their totals and their payers, and are given no price", () => {
    using db = new DatabaseSync(":memory:");
    const migration = (name) => readFileSync(`migrations/actor/${name}.sql`, "utf8");
    db.exec(migration("0000_tables"));
    db.exec(`INSERT INTO spending VALUES ('d', 'operator', 'chat', 90, 10, 2, 1, 0), ('d', 'own', 'chat', 90, 10, 2, 1, 100),
      ('d', 'mixed', 'chat', 900, 100, 4, 0, 250), ('d', 'refused', 'chat', 0, 0, 1, 0, 0)`);
    db.exec(migration("0002_cost"));
    const rows = db
      .prepare("SELECT model, payer, input, output, tokens, calls, unpriced FROM spending")
      .all();
    expect(rows.map(Object.values)).toEqual([
      ["mixed", "operator", 675, 75, 750, 3, 3],
      ["mixed", "user", 225, 25, 250, 1, 1],
      ["operator", "operator", 90, 10, 100, 2, 2],
      ["own", "user", 90, 10, 100, 2, 2],
      ["refused", "operator", 0, 0, 0, 1, 1],
    ]);
  });
});

describe("windows", () => {
  const LINE = "The tenant shall keep the premises in good repair and tell the landlord of any damage.\n";
  const LEASE = pdf(Array.from({ length: 60 }, (_, page) => `${LINE.repeat(41)}End of page ${page + 1}.`));
  const withLease = async (name) => {
    const user = withFiles(await on(name, await dormouse.newUser()), dormouse.url);
    await user.upload("lease.pdf", LEASE);
    return user;
  };
  const attach = (user) => user.ask("Summarise this PDF", "main", { attachments: ["lease.pdf"] });

  test.for([HAIKU, "gpt-4o", "gpt-6-luna"])("%s reads a 60-page PDF in one call", async (name) => {
    const user = await withLease(name);
    expect((await attach(user)).text).toBe("Read it all.");
    expect(await chatRows(user)).toMatchObject([{ model: name, calls: 1 }]);
  });

  test("a model that is not known gets only what fits the default window", async () => {
    expect((await attach(await withLease("home-made"))).text).toBe("Cut short.");
  });

  test("context_tokens and MODEL_CONTEXT_TOKENS win over the known size", async () => {
    const user = await withLease(HAIKU);
    await user.ok("PATCH", "/api/config", {
      models: { short: { id: HAIKU, context_tokens: 32_000 } },
      agents: { assistant: { model: "short" } },
    });
    expect((await attach(user)).text).toBe("Cut short.");

    await dormouse.restart({ MODEL_CONTEXT_TOKENS: "32000" });
    onTestFinished(() => dormouse.restart());
    expect((await attach(await withLease(HAIKU))).text).toBe("Cut short.");
  });

  test("ten follow-ups read the PDF once more, and take a small part of the day's allowance", async () => {
    const user = await withLease(HAIKU);
    await attach(user);
    // A provider that caches the start that a request shares with the one before.
    let last = "";
    model.on("follow-up", ({ prompt }) => {
      let shared = 0;
      while (shared < last.length && last[shared] === prompt[shared]) shared++;
      last = prompt;
      const answer = prompt.includes("End of page 60")
        ? "Found it."
        : call("file_read", { path: "lease.pdf" });
      return [answer, ...billed(Math.ceil(prompt.length / 4), Math.floor(shared / 4), 200)];
    });
    for (let n = 1; n <= 10; n++) expect((await user.ask(`follow-up ${n}`)).text).toBe("Found it.");
    expect(model.requests("follow-up").length).toBeLessThanOrEqual(11);
    const { left, cap } = await user.ok("GET", "/api/usage");
    expect(left).toBeGreaterThan(cap * 0.85);
  });

  test("a long conversation is summarised in pieces that fit the cheap model's own window", async () => {
    await dormouse.restart({ MODEL_CONTEXT_TOKENS: "60000", MODEL_CHEAP_CONTEXT_TOKENS: "8000" });
    onTestFinished(() => dormouse.restart());
    const user = await dormouse.newUser();
    model.on("chapter", () => ["Go on."]);
    model.cheap.on("New part of the transcript", () => ["The notes."]);
    for (let n = 0; n < 12; n++) await user.ask(`chapter ${n} ${LINE.repeat(170)}`);
    const sizes = model.cheap
      .requests("New part of the transcript")
      .map(({ question }) => question.length / 3);
    expect(sizes.length).toBeGreaterThan(1);
    expect(Math.max(...sizes)).toBeLessThan(8000);
    expect(model.requests("chapter 11")[0].prompt).toContain("The notes.");
  });
});
