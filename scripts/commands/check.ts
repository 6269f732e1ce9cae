import { launch } from "../system/children.ts";
import { command } from "../system/command.ts";
import { packageCommand } from "../system/paths.ts";

const CHECKS: [program: string, ...args: string[]][] = [
  ["biome", "check", "--error-on-warnings", "."],
  ["tsc", "-p", "tsconfig.json"],
  ["tsc", "-p", "web/tsconfig.json"],
  ["tsc", "-p", "cli/tsconfig.json"],
  ["tsc", "-p", "scripts/tsconfig.json"],
];

command(async () => {
  const failed: string[] = [];
  for (const [program, ...args] of CHECKS) {
    const line = [program, ...args].join(" ");
    console.log(line);
    if ((await launch(packageCommand(program), args).exited) !== 0) failed.push(line);
  }
  if (failed.length > 0) throw new Error(`Failed: ${failed.join("; ")}`);
});
