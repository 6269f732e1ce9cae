import { command } from "../system/command.ts";
import { buildAll, buildCli } from "../worker/builds.ts";

command(async () => {
  await buildAll();
  await buildCli();
});
