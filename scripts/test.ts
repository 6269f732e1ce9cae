import { ensureChromium } from "./chromium.ts";
import { ensureFlite } from "./flite.ts";
import {
  parseEmbedderSource,
  parseModelSource,
  SMALLEST_EMBEDDER,
  SMALLEST_MODEL,
} from "./model/catalogue.ts";
import { ensureLlamaCpp } from "./model/llama-cpp.ts";
import { ensureWhisper } from "./model/local-whisper.ts";
import { ensureWeights } from "./model/weights.ts";
import { ensureSynapse } from "./synapse/install.ts";
import { launch } from "./system/children.ts";
import { command, explain } from "./system/command.ts";
import { packageCommand } from "./system/paths.ts";
import { buildAll } from "./worker/builds.ts";
import { WRANGLER_ENV } from "./worker/wrangler.ts";

command(async (args) => {
  // Most tests need none of these. Those that need a missing one fail, and say so again.
  for (const setUp of [ensureSynapse, ensureChromium, ensureModel, ensureWhisper, ensureFlite]) {
    await setUp().catch((error: unknown) => console.error(explain(error)));
  }
  await buildAll();
  return launch(packageCommand("vitest"), ["run", ...args], { env: WRANGLER_ENV }).exited;
});

async function ensureModel(): Promise<void> {
  await ensureLlamaCpp("llama-server");
  await ensureWeights(parseModelSource(SMALLEST_MODEL));
  await ensureWeights(parseEmbedderSource(SMALLEST_EMBEDDER));
}
