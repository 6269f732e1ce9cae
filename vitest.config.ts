import { cloudflareTest } from "@cloudflare/vitest-plugin";
import { defineConfig } from "vitest/config";

const NODE_TESTS = "test/{e2e,scripts}/**/*.test.ts";

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      {
        plugins: [cloudflareTest({ wrangler: { configPath: "test/wrangler.toml" }, remoteBindings: false })],
        test: {
          name: "workerd",
          globalSetup: "test/support/setup/build-imports.ts",
          // With it, every cached module goes to workerd in one WebSocket message, which is over the limit.
          fsModuleCache: false,
          include: ["test/**/*.test.ts"],
          exclude: [NODE_TESTS],
          testTimeout: 60_000,
          expect: { poll: { timeout: 20_000, interval: 10 } },
        },
      },
      {
        test: {
          name: "e2e",
          globalSetup: "test/support/setup/build-worker.ts",
          include: [NODE_TESTS],
          testTimeout: 120_000,
          hookTimeout: 120_000,
          expect: { poll: { timeout: 45_000, interval: 50 } },
        },
      },
    ],
  },
});
