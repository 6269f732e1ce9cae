import { command } from "../system/command.ts";
import { runVitest } from "../vitest.ts";

command((args) => runVitest(args));
