// Work that needs the tests' servers, and is no part of the suite.
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/on-demand/*.run.ts"],
    globalSetup: "test/support/setup/build-worker.ts",
    testTimeout: 3_600_000,
    hookTimeout: 120_000,
    disableConsoleIntercept: true,
  },
});
