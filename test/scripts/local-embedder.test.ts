import { expect, test, vi } from "vitest";
import { parseModelSource, SMALLEST_MODEL } from "../../scripts/model/catalogue.ts";
import { startLocalEmbedder, wantsLocalEmbedder } from "../../scripts/model/local-embedder.ts";
import { ensureWeights } from "../../scripts/model/weights.ts";
import { INSTALL_TIMEOUT_MS } from "../support/timeouts.ts";

const HOSTED = { MODEL_BASE_URL: "https://models.example/v1" };

test.each([
  [{}, true],
  [{ MODEL_BASE_URL: "", MODEL_EMBEDDING: "left-over" }, true],
  [{ LOCAL_MODEL: "none" }, false],
  [{ MODEL_EMBEDDING: "theirs", MODEL_EMBEDDING_BASE_URL: "https://vectors.example/v1" }, false],
  [HOSTED, false],
  [{ ...HOSTED, LOCAL_EMBEDDING: "mine.gguf" }, true],
  [{ ...HOSTED, LOCAL_EMBEDDING: "mine.gguf", MODEL_EMBEDDING: "theirs" }, false],
])("with %j, whether a local embedder starts is %s", (settings, wanted) => {
  expect(wantsLocalEmbedder(settings)).toBe(wanted);
});

test("a chat model named as the embedder is turned down, and Dormouse goes on without one", {
  timeout: INSTALL_TIMEOUT_MS,
}, async () => {
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  const chatModel = await ensureWeights(parseModelSource(SMALLEST_MODEL));
  expect(await startLocalEmbedder(chatModel)).toEqual({ MODEL_EMBEDDING: "" });
  expect(warn.mock.calls.join("\n")).toMatch(/gives no embeddings[\s\S]*without an embedding model/);
});
