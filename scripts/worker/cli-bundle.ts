import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "rolldown";
import { root } from "../system/paths.ts";

/**
 * Node runs no TypeScript under node_modules, so the package holds the command line compiled, with all that it
 * imports. `outdir` must be two folders deep, as scripts/system is, for `root` to stay right.
 */
export async function bundleCli(outdir: string): Promise<void> {
  await build({
    cwd: root,
    input: "cli/main.ts",
    platform: "node",
    // The other entry of jsonc-parser is UMD, whose imports a bundler cannot follow.
    resolve: { mainFields: ["module", "main"] },
    // An installed Dormouse builds nothing.
    external: [/\/builds\.ts$/],
    transform: { target: "node22" },
    output: { dir: outdir },
  });
  copyFileSync(join(root, "scripts/hosting/gateway.js"), join(root, outdir, "gateway.js"));
}
