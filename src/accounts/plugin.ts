import type { Plugin } from "../actor/index.ts";
import { validSettings } from "../platform/index.ts";
import { type AccountsBinding, getAccountsStub } from "./accounts.ts";
import { modelProbes } from "./operator/health.ts";
import { getSignInProviders, mailSettings, publicUrlSettings } from "./settings.ts";

/** An Actor's side of the Accounts object: it is told its plan, reports what it spends, and is deleted. */
export const accounts: Plugin = {
  name: "accounts",
  health: { probes: modelProbes, settings: [mailSettings, getSignInProviders] },
  on: {
    reportUsage: ({ env, account }, report) =>
      getAccountsStub(env as AccountsBinding).report(account, report),
    features({ env }) {
      const address = validSettings(publicUrlSettings, env)?.PUBLIC_URL;
      const note = address
        ? "The API and /mcp are under the same address."
        : "Its address is not known here. The operator can give it.";
      const guides = [
        "web-app",
        "web-chat",
        "accounts",
        "linking",
        "telegram",
        "api",
        "cli",
        "connect",
        "mcp-server",
      ];
      return [{ name: "web app", on: true, address, guides, note }];
    },
  },
};
