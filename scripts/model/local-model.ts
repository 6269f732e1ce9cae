import { join } from "node:path";
import { issueToken } from "../../src/router/tokens.ts";
import { DEFAULT_MODELS, parseModelSource, type Source } from "./catalogue.ts";
import { firstToStart, serveModel } from "./serve.ts";

const CONTEXT_TOKENS = "8192";

const SERVER_ARGS = [
  ["--jinja"],
  ["--reasoning", "off"],
  ["--ctx-size", CONTEXT_TOKENS],
  ["--cache-ram", "1024"],
].flat();

const GGUF_ARGS = ["--temp", "0.7", "--top-p", "0.8", "--top-k", "20"];
const SMOLLM2_ARGS = ["--temp", "0.2", "--chat-template-file", join(import.meta.dirname, "smollm2.jinja")];

const NO_MODEL = `Dormouse starts without a model, so it cannot answer yet. To give it one, set MODEL_BASE_URL,
MODEL_API_KEY and MODEL_MAIN in .dev.vars, which has examples, or see docs/hosting/local-model.md.`;

/** Serves the model that LOCAL_MODEL names, or the best default to be had. Returns the Worker's settings for it. */
export async function startLocalModel(choice: string | undefined): Promise<Record<string, string>> {
  const settings = await firstToStart(choice, DEFAULT_MODELS, (candidate) =>
    serve(parseModelSource(candidate)),
  );
  if (!settings) console.warn(`\n${NO_MODEL}\n`);
  return settings ?? {};
}

/** Has the model cache the prompt prefix that all requests share, while the user signs up. */
export async function warmUp(url: string, AUTH_SECRET: string | undefined): Promise<void> {
  const token = await issueToken({ AUTH_SECRET }, "operator", "command");
  const response = await fetch(`${url}/api/operator/warm-up`, {
    method: "POST",
    headers: { Authorization: `Bearer ${token}` },
  });
  const { warm } = (await response.json()) as { warm?: boolean };
  console.log(
    warm
      ? "The local model is ready."
      : "The local model is not warmed up, so its first answer will be slow.",
  );
}

async function serve(source: Source): Promise<Record<string, string>> {
  const server = await serveModel(source, [
    ...SERVER_ARGS,
    ...(source.kind === "smollm2" ? SMOLLM2_ARGS : GGUF_ARGS),
  ]);
  return {
    MODEL_BASE_URL: `${server.url}/v1`,
    MODEL_API_KEY: server.apiKey,
    MODEL_MAIN: source.name,
    MODEL_CONTEXT_TOKENS: CONTEXT_TOKENS,
    // A small model can repeat itself until the window is full, and a request's limit wins over the server's.
    MODEL_OUTPUT_TOKENS: "1024",
    MODEL_PROVIDER: "llama.cpp",
    // A CPU can take minutes to read a long prompt.
    MODEL_TIMEOUT_SECONDS: "300",
  };
}
