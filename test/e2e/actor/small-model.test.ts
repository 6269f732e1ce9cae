import { afterAll, expect, test } from "vitest";
import { issueToken } from "../../../src/router/tokens.ts";
import { AUTH_SECRET, startDormouse } from "../../support/dormouse.ts";

const dormouse = await startDormouse({ MODEL_CONTEXT_TOKENS: "8192" });
const { model } = dormouse;
afterAll(() => dormouse.stop());

test("a small model gets a short prompt, three tools, and the profile right before the question", async () => {
  const user = await dormouse.newUser();
  await user.store("My bike is red");
  await user.ask("My kayak is blue", "other");
  await user.ask("What colour is it?");
  const [{ tools, messages }] = model.requests("What colour is it");
  expect(tools.map((tool) => tool.function.name)).toEqual(["remember", "set_reminder", "web_fetch"]);
  expect(JSON.stringify([tools, messages]).length).toBeLessThan(1200);
  expect(messages.at(-2).content).toContain("I told you earlier:\n- My bike is red\n- My kayak is blue\n");
  expect(await user.use("set_reminder", { text: "Stretch", in_minutes: 30 })).not.toContain("Error");
});

test("warming up sends the start that every user's first request has", async () => {
  const operator = dormouse.as(await issueToken({ AUTH_SECRET }, "operator", "command"));
  expect(await operator.ok("POST", "/api/operator/warm-up")).toEqual({ warm: true });
  const warming = model.requests().at(-1);
  await (await dormouse.newUser()).ask("A first message");
  const [first] = model.requests("A first message");
  expect([warming.tools, warming.messages[0]]).toEqual([first.tools, first.messages[0]]);
});
