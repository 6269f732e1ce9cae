// Vitest runs this once, and only if a test outside workerd is selected.
import { run } from "../../../scripts/system/children.ts";

// In a process of its own, because the build uses `import.meta.resolve`, which vitest's loader lacks.
export const setup = () => run(process.execPath, ["scripts/commands/build.ts"]);
