import { expect, test } from "vitest";
import { issueToken } from "../../../src/router/tokens.ts";
import { PHONE } from "../../support/browser.ts";
import { AUTH_SECRET } from "../../support/dormouse.ts";
import { atPages } from "../../support/pages.ts";
import { chunk } from "../../support/scripted-model.ts";
import { dormouse, group } from "../../support/web-app.ts";

const usage = {
  prompt_tokens: 1_000_000,
  completion_tokens: 20_000,
  prompt_tokens_details: { cached_tokens: 800_000 },
};

group(
  "the pages of usage",
  () => {
    test.for([
      ["a phone", PHONE],
      ["a desktop", {}],
    ])("show a user and the operator the cost and the cached share on %s", async ([_device, options]) => {
      dormouse.model.on("billed", () => ["Ok.", chunk({}, "stop"), { choices: [], usage }]);
      const operator = dormouse.as(await issueToken({ AUTH_SECRET }, "operator", "test"));
      const { code } = await operator.ok("POST", "/api/operator/invitations", { operator: true });
      const me = await atPages({ ...options, hash: `#invitation=${code}` });
      const row = (name) => me.page.getByRole("row").filter({ hasText: name }).innerText();
      await me.user.ask("billed");

      await me.open("usage");
      await me.sees("800,000");
      expect(await row("claude-haiku-4-5")).toMatch(/300,000\s+80%\s+\$0\.38/);
      await me.isUsable();

      await expect
        .poll(
          async () =>
            (await operator.ok("GET", `/api/operator/accounts?q=${me.email}`)).accounts[0].costToday,
        )
        .toBeCloseTo(0.38);
      await me.open("operator");
      expect(await row(me.email)).toMatch(/(79|80)%\s+(≥ )?\$0\.38/);
      await me.isUsable();
    });
  },
  { MODEL_MAIN: "claude-haiku-4-5" },
);
