import { command } from "../system/command.ts";
import { runVitest } from "../vitest.ts";

/** A cross-section that takes about a minute. Each file inside workerd costs some 3 s of CPU just to load. */
const TESTS = [
  "actor/interruption",
  "actor/maintenance",
  "actor/policy",
  "actor/registry",
  "actor/turn",
  "agent/anthropic",
  "agent/model-client",
  "appservice/chat",
  "cortex/journal",
  "cortex/keyword-search",
  "cortex/scopes",
  "intent/compiler",
  "platform/guarded-fetch",
  "reference",
  // These two test the built Worker.
  "e2e/router/chat",
  "scripts/build",
];

command((args) => runVitest([...TESTS.map((name) => `test/${name}.test.ts`), ...args]));
