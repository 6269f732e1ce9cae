import { builtinModules } from "node:module";
import { build, type OutputOptions, type Plugin } from "rolldown";
import { minifySync } from "rolldown/utils";
import { root } from "../system/paths.ts";
import { meteredPdfjs } from "./pdfjs.ts";

const LIBRARY = /[\\/](node_modules|dist)[\\/]/;
const KEEP_NAMES = { keepNames: { function: true, class: true } };

/** workerd copies every byte at each start. Modules with much of Dormouse in them stay readable, for stack traces. */
const minifiedLibraries: Plugin = {
  name: "minified-libraries",
  renderChunk(code, { fileName, modules }) {
    let own = 0;
    for (const [id, { renderedLength }] of Object.entries(modules))
      if (!LIBRARY.test(id.replace(root, "/"))) own += renderedLength;
    if (own > code.length / 10) return null;
    const options = { module: true, mangle: KEEP_NAMES, compress: KEEP_NAMES, codegen: { asciiOnly: true } };
    const { code: minified, errors } = minifySync(fileName, code, options);
    return errors[0] ? this.error(errors[0].message) : minified;
  },
};

/** Zod's locales are a third of the library code that loads at start. English is imported by name, and stays. */
const withoutZodLocales: Plugin = {
  name: "without-zod-locales",
  load: { filter: { id: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, handler: () => "export {};" },
};

/**
 * Compiles the Worker so that each `import()` stays a module of its own, which workerd compiles only when it is first
 * used. Wrangler alone would make one file, all of it parsed at every start.
 */
export async function compileModules(
  dir: string,
  { plugins = [], ...output }: Pick<OutputOptions, "codeSplitting"> & { plugins?: Plugin[] } = {},
): Promise<void> {
  await build({
    cwd: root,
    input: "src/index.ts",
    platform: "browser",
    resolve: { conditionNames: ["workerd", "worker", "browser"] },
    external: [/^(cloudflare|node):/, ...builtinModules],
    moduleTypes: { ".sql": "text", ".mtx": "text", ".md": "text", ".wasm": "copy" },
    transform: { define: { "process.env.NODE_ENV": '"production"' } },
    plugins: [meteredPdfjs, withoutZodLocales, minifiedLibraries, ...plugins],
    output: {
      dir,
      assetFileNames: "[name]-[hash][extname]",
      // One wider character would have V8 hold the whole module at two bytes a character.
      charset: "ascii",
      comments: false,
      minify: false,
      // Each module takes time to load, so the code needed at start is not split further into shared chunks.
      codeSplitting: {
        groups: [
          { name: "libraries", tags: ["$initial"], test: /node_modules/ },
          { name: "start", tags: ["$initial"] },
        ],
      },
      ...output,
    },
  });
}
