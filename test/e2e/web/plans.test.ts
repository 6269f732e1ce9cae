import { afterAll, expect, test } from "vitest";
import { PHONE } from "../../support/browser.ts";
import { listen } from "../../support/mcp.ts";
import { gate, outline, step, use } from "../../support/outlines.ts";
import { atPages, DARK } from "../../support/pages.ts";
import { planUser, postOffice, scriptPlan } from "../../support/plans.ts";
import { dormouse, group } from "../../support/web-app.ts";

const port = await listen();
afterAll(() => port.stop());

const planTo = (to) =>
  outline(
    [step("write"), use("find", "post__lookup")],
    gate("ok", "Send {{output:write}}?"),
    use("send", "post__send", { to }),
  );

async function setUp(options) {
  const office = postOffice();
  port.handle = office.handle;
  const person = await atPages(options);
  return { ...person, office, user: await planUser(person.user, port.origin) };
}

group(
  "plans in the web app",
  () => {
    test("one from chat is accepted there, and followed, corrected and finished on its live tree", async () => {
      const { page, office, say, link, press, sees, submit, isUsable } = await setUp();
      const written = Promise.withResolvers();
      const script = scriptPlan(dormouse.model, {
        plan: planTo("ada@example.org"),
        work: () => written.promise,
      });
      const leaf = (title) => page.locator(".plan-leaf", { hasText: title });
      await say(script.prose);
      await press("Accept");
      await sees("is accepted, and running");
      await link("Open the plan").click();
      await leaf("Step write").getByText("Running").waitFor();
      await leaf("Call find").getByText("Done").waitFor();

      written.resolve(["<b>Hello</b>"]);
      await leaf("Gate ok").getByText("Send <b>Hello</b>?").waitFor();
      await isUsable();

      script.plan = planTo("eve\u202e@example.org");
      await press("Correct");
      await submit("Send", { "What should change?": "To Eve" });
      await expect
        .poll(() => page.locator("del, ins").allInnerTexts())
        .toEqual(['Was "ada@example.org"', 'Now "eveU+202E@example.org"']);
      await sees("The user then corrected it: To Eve");
      await leaf("Gate ok").getByText("On hold").waitFor();
      await press("Accept");
      await press("Go on");
      await page.getByRole("list", { name: "Envelopes" }).getByText("Completed").waitFor();
      expect(office.sent).toEqual([{ to: "eve\u202e@example.org" }]);
    });

    test("on a phone, one is asked for, clarified, cancelled and deleted", async () => {
      const { open, press, sees, submit, isUsable } = await setUp({ ...PHONE, ...DARK });
      const script = scriptPlan(dormouse.model, {
        frame: { slots: { recipient: null } },
        plan: planTo("ada@example.org"),
      });
      await open("plans");
      await press("New plan");
      await submit("Draft it", { "What should be done?": script.prose, Skill: "Send a note" });
      await press("Answer");
      script.frame = {};
      await submit("Send", { "Your answer": "Ada" });
      await sees("Call send");
      await isUsable();
      await press("Cancel plan");
      await press("Delete");
      await submit("Delete");
      await sees("No plans yet");
    });

    test("a call that takes an output is approved on its card in chat", async () => {
      const { office, say, press, sees } = await setUp();
      const plan = outline(step("who"), use("send", "post__send", { to: "{{output:who}}" }));
      await say(scriptPlan(dormouse.model, { plan, work: () => ["ada@example.org"] }).prose);
      await press("Accept");
      await press("Allow once");
      await sees(") is done.");
      expect(office.sent).toEqual([{ to: "ada@example.org" }]);
    });
  },
  { FETCH_ALLOWED_ORIGINS: port.origin },
);
