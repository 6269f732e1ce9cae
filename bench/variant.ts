import { compileModules } from "../scripts/worker/modules.ts";

/** Builds the Worker with the lines of src/index.ts that name these plugins taken out. */
export function compileWithout(outdir: string, names: readonly string[]): Promise<void> {
  const handler = (source: string): string => names.reduce(without, source);
  return compileModules(outdir, {
    plugins: [{ name: "without", transform: { filter: { id: /src[\\/]index\.ts$/ }, handler } }],
  });
}

function without(source: string, name: string): string {
  const shorter = source.replace(new RegExp(`^((import|export) \\{ ${name} \\}.*| +${name},)$`, "gm"), "");
  if (shorter === source) throw new Error(`src/index.ts does not name ${name}.`);
  return shorter;
}
