import { join } from "node:path";
import { parseArgs } from "node:util";
import { command } from "../system/command.ts";
import { installFromPypi } from "../system/install.ts";
import { runOnDemand } from "../vitest.ts";

command(async (args) => {
  const { values } = parseArgs({
    args,
    options: {
      seed: { type: "string", default: "1" },
      examples: { type: "string", default: "25" },
      only: { type: "string", default: "" },
    },
  });
  for (const name of ["seed", "examples"] as const)
    if (!/^[1-9]\d*$/.test(values[name])) throw new Error(`--${name} must be a whole number from 1 up.`);
  const program = join(await installFromPypi("schemathesis", "schemathesis", "4.32"), "bin/schemathesis");
  return runOnDemand("fuzz", { FUZZ: JSON.stringify({ ...values, program }) });
});
