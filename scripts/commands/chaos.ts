import { launch } from "../system/children.ts";
import { command } from "../system/command.ts";
import { buildAll } from "../worker/builds.ts";
import { WRANGLER_ENV } from "../worker/wrangler.ts";

command(async (args) => {
  await buildAll();
  return launch(process.execPath, ["test/chaos/main.ts", ...args], { env: WRANGLER_ENV }).exited;
});
