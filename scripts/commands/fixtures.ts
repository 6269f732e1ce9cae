import { command } from "../system/command.ts";
import { runOnDemand } from "../vitest.ts";

command(() => runOnDemand("fixtures"));
