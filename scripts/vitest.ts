import { launch } from "./system/children.ts";
import { packageCommand } from "./system/paths.ts";
import { WRANGLER_ENV } from "./worker/wrangler.ts";

/** Returns vitest's exit status. Its global setup builds the Worker, and each test installs the tools it uses. */
export function runVitest(args: string[], env: NodeJS.ProcessEnv = {}): Promise<number> {
  return launch(packageCommand("vitest"), ["run", ...args], { env: { ...WRANGLER_ENV, ...env } }).exited;
}

/** Runs test/on-demand/<name>.run.ts. */
export function runOnDemand(name: string, env?: NodeJS.ProcessEnv): Promise<number> {
  return runVitest(["--config", "test/on-demand/vitest.config.ts", `${name}.run.ts`], env);
}
