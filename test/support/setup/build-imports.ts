// Tests inside workerd run the source, so they need only the generated files that it imports.
import { run } from "../../../scripts/system/children.ts";

export const setup = () => run(process.execPath, ["scripts/commands/build.ts", "--imports-only"]);
