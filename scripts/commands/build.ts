import { command } from "../system/command.ts";
import { buildAll, buildGeneratedImports } from "../worker/builds.ts";

command((args) => (args.includes("--imports-only") ? buildGeneratedImports() : buildAll()));
