import { startLocalEmbedder, wantsLocalEmbedder } from "../model/local-embedder.ts";
import { startLocalModel, warmUp } from "../model/local-model.ts";
import { localWhisperFor } from "../model/local-whisper.ts";
import { waitForPort } from "../ports.ts";
import { launch } from "../system/children.ts";
import { command, explain } from "../system/command.ts";
import { packageCommand } from "../system/paths.ts";
import { buildWeb } from "../worker/builds.ts";
import { ensureDevVars, readDevVars } from "../worker/dev-vars.ts";
import { announce } from "../worker/health.ts";
import { startOptions } from "../worker/start-options.ts";
import { startWrangler, WRANGLER_ENV } from "../worker/wrangler.ts";

command(async (args) => {
  if (args.includes("--help")) {
    return launch(packageCommand("wrangler"), ["dev", "--help"], { env: WRANGLER_ENV }).exited;
  }
  const { port, protocol, wranglerArgs, overrides } = startOptions(args, process.env);
  await waitForPort(port);
  ensureDevVars(overrides);
  await buildWeb();

  const settings = { ...readDevVars(), ...overrides };
  const model = settings.MODEL_BASE_URL?.trim() ? {} : await startLocalModel(settings.LOCAL_MODEL);
  const embedder = wantsLocalEmbedder(settings) ? await startLocalEmbedder(settings.LOCAL_EMBEDDING) : {};
  const whisper = await localWhisperFor(settings);

  const wrangler = startWrangler(wranglerArgs, { ...overrides, ...model, ...embedder, ...whisper });
  wrangler.address
    .then(async ({ ip, port }) => {
      const url = `${protocol}://${ip}:${port}`;
      await announce(url);
      if (model.MODEL_MAIN) await warmUp(url, settings.AUTH_SECRET);
    })
    .catch((error: unknown) => console.error(explain(error)));
  return wrangler.exited;
});
