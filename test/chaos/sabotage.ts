// Ways to break the product, to show that the run notices. They change a copy of the built bundle.
import { cpSync, globSync, readFileSync, writeFileSync } from "node:fs";

/** Each replaces the body of one function. */
export const SABOTAGES = {
  /** A message that comes twice is two runs. */
  deduplication: { computeRunId: 'return crypto.randomUUID().replaceAll("-", "");' },
  /** A turn that is interrupted starts from nothing. */
  checkpointing: { saveStep: "" },
  /** A send that is repeated has a new transaction id. */
  sending: { sendId: "return crypto.randomUUID();" },
};

/** An unbroken run has a copy too, so that building meanwhile does not change what it tests. */
export function copyBundle(directory, sabotage) {
  cpSync("dist/worker", directory, { recursive: true });
  for (const [name, body] of Object.entries(SABOTAGES[sabotage] ?? {})) {
    const definition = new RegExp(`^(function ${name}\\(.*\\) \\{)$[^]*?^\\}$`, "m");
    const files = globSync(`${directory}/*.js`).filter((file) => definition.test(readFileSync(file, "utf8")));
    if (files.length !== 1)
      throw new Error(`The bundle defines ${name} ${files.length} times, and not once.`);
    writeFileSync(files[0], readFileSync(files[0], "utf8").replace(definition, `$1 ${body} }`));
  }
}
