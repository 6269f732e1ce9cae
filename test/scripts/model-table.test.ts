import { calcPrice, waitForUpdate } from "@pydantic/genai-prices";
import { expect, test } from "vitest";
import { billFor } from "../../src/actor/billing/prices.ts";
import { lookUpModel } from "../../src/actor/models/known-models.ts";

const GATEWAY = "https://gateway.example/v1";

test("the Worker's table gives the cost and the window that the library does, for every model", async () => {
  const times = ["2025-01-01T12:00Z", "2027-01-04T02:00Z", "2027-01-04T20:00Z"].map(Date.parse);
  const wrong = [];
  let compared = 0;
  for (const { id: provider, models } of await waitForUpdate()) {
    for (const { id: model } of models) {
      const { prices, windowTokens } = lookUpModel({ baseUrl: GATEWAY, model, provider });
      for (const [at, input] of times.flatMap((at) =>
        [10_000, 200_000, 300_000].map((input) => [at, input]),
      )) {
        const usage = {
          input_tokens: input,
          cache_read_tokens: 6000,
          cache_write_tokens: 3000,
          output_tokens: 700,
        };
        const theirs = calcPrice(usage, model, { providerId: provider, timestamp: new Date(at) });
        if (!theirs) continue;
        if (windowTokens !== (theirs.model.context_window ?? windowTokens))
          wrong.push([provider, model, windowTokens]);
        if (!prices) continue;
        const { cost } = billFor({ input, cached: 6000, cacheWritten: 3000, output: 700 }, prices, at);
        if (Math.abs(cost - theirs.total_price) > 1e-9)
          wrong.push([provider, model, cost, theirs.total_price]);
        compared++;
      }
    }
  }
  expect(wrong).toEqual([]);
  expect(compared).toBeGreaterThan(10_000);
});

test.for([
  ["https://api.openai.com/v1", "gpt-6-luna"],
  ["https://api.anthropic.com/v1/", "claude-sonnet-4-5-20250929"],
  ["https://generativelanguage.googleapis.com/v1beta/openai/", "models/gemini-3.1-pro-preview"],
  ["https://openrouter.ai/api/v1", "anthropic/claude-sonnet-4"],
  ["https://api.deepseek.com", "deepseek-v4-pro"],
  ["https://mine.openai.azure.com/openai/v1", "gpt-6-sol"],
  [GATEWAY, "anthropic/claude-opus-4.5"],
  [GATEWAY, "GPT-5"],
])("at %s, %s has a price and a large window", ([baseUrl, model]) => {
  const { prices, windowTokens } = lookUpModel({ baseUrl, model });
  expect(billFor({ input: 1000, output: 0 }, prices, Date.now()).cost).toBeGreaterThan(0);
  expect(windowTokens).toBeGreaterThanOrEqual(200_000);
});

test.for([
  ["http://localhost:11434/v1", "gpt-4o", undefined],
  [GATEWAY, "claude-sonnet-5", "llama.cpp"],
  [GATEWAY, "gpt-oss-20b", undefined],
  [GATEWAY, "deepseek-v3.2", undefined],
  [GATEWAY, "mistral-7b", undefined],
])(
  "at %s, %s may be self-hosted, so it gets no hosted model's price or window",
  ([baseUrl, model, provider]) => {
    expect(lookUpModel({ baseUrl, model, provider })).toEqual({ windowTokens: undefined, prices: undefined });
  },
);

test("a maker's model that is newer than the table gets a usable window and no price", () => {
  expect(lookUpModel({ baseUrl: "https://api.openai.com/v1", model: "gpt-42" })).toEqual({
    windowTokens: 128_000,
    prices: undefined,
  });
});
