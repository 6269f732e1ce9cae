import { expect, test } from "vitest";
import { SMALLEST_MODEL } from "../../scripts/model/catalogue.ts";
import { startLocalModel } from "../../scripts/model/local-model.ts";

const settings = await startLocalModel(SMALLEST_MODEL);
const { MODEL_BASE_URL = "", MODEL_API_KEY = "" } = settings;

const request = {
  max_tokens: 1,
  tools: [
    {
      type: "function",
      function: {
        name: "remember",
        parameters: { type: "object", properties: { type: { enum: ["fact", "goal"] } } },
      },
    },
  ],
  messages: [
    { role: "system", content: "Be brief." },
    { role: "assistant", content: "Time to stretch." },
    { role: "user", content: "Thanks." },
    { role: "user", content: "I live in Oslo." },
    {
      role: "assistant",
      content: null,
      tool_calls: [
        { id: "1", type: "function", function: { name: "remember", arguments: '{"city":"Oslo"}' } },
      ],
    },
    { role: "tool", tool_call_id: "1", content: "Stored." },
  ],
};

function post(path: string, key = MODEL_API_KEY): Promise<Response> {
  return fetch(new URL(path, MODEL_BASE_URL), {
    method: "POST",
    headers: { authorization: `Bearer ${key}` },
    body: JSON.stringify(request),
  });
}

test("the model is shown its tools and all of a history in which turns do not alternate", async () => {
  const { prompt } = (await (await post("/apply-template")).json()) as { prompt: string };
  expect(prompt).toMatch(
    /<tools>.*"remember".*One of: fact, goal.*Be brief.*stretch.*Thanks.*live in Oslo.*"city": ?"Oslo".*Stored/s,
  );
  expect((await post("/v1/chat/completions")).status).toBe(200);
});

test("the Worker is told to keep an answer far short of the window", () => {
  expect(settings).toMatchObject({ MODEL_OUTPUT_TOKENS: "1024", MODEL_CONTEXT_TOKENS: "8192" });
});

test("the model answers only those who know its key", async () => {
  expect((await post("/v1/chat/completions", "wrong")).status).toBe(401);
});
