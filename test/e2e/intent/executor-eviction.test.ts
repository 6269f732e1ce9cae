import { afterAll, expect, test } from "vitest";
import { startDormouse } from "../../support/dormouse.ts";
import { listen } from "../../support/mcp.ts";
import { agent, gate, outline, step, use } from "../../support/outlines.ts";
import { partOf, planUser, postOffice, scriptPlan, statesOf } from "../../support/plans.ts";
import { call, never } from "../../support/scripted-model.ts";

const port = await listen();
const dormouse = await startDormouse({ FETCH_ALLOWED_ORIGINS: port.origin });
afterAll(async () => {
  await dormouse.stop();
  port.stop();
});

/** Has the Worker killed when each of these places is first reached, while it waits for the answer. */
function evictions() {
  const reached = new Set();
  return {
    at: (place, answer) => (reached.has(place) ? answer : reached.add(place) && never()),
    async after(...places) {
      await expect.poll(() => [...reached]).toEqual(expect.arrayContaining(places));
      await dormouse.restart();
    },
  };
}

test("from chat to completion, killed at every node, no side effect runs twice", {
  timeout: 300_000,
}, async () => {
  const office = postOffice();
  port.handle = office.handle;
  const user = await planUser(await dormouse.newUser(), port.origin);
  const evict = evictions();
  const plan = outline(
    [step("greet", "Greet."), step("news", "Tell the news."), use("find", "post__lookup", { name: "Ada" })],
    agent("helper", "Warn the office.", { tools: ["post__send"] }),
    gate("ok", "Send “{{output:greet}} {{output:news}}” to {{output:find.address}}?"),
    use("send", "post__send", { to: "{{output:find.address}}", text: "{{output:greet}} {{output:news}}" }),
    use("copy", "post__send", { to: "me@example.org" }),
  );
  const script = scriptPlan(dormouse.model, {
    frame: ({ question }) => (question.includes("To Ada") ? {} : { slots: { recipient: null } }),
    plan: () => evict.at("draft", { ...plan, result: "send" }),
    work({ question }) {
      const part = partOf(question);
      if (part === "Warn the office.") return [call("post__send", { to: "office@example.org" })];
      return evict.at(part, [part === "Greet." ? "Hello." : "All is well."]);
    },
    verdict: () => evict.at("check", { criteria: [{ met: true, why: "It was." }] }),
  });
  dormouse.model.on("approved the call", ({ prompt }) =>
    evict.at("helper", [`Knew its task: ${prompt.includes("Warn the")}`]),
  );
  office.onLookup = () => evict.at("find", '{"address":"ada@example.org"}');
  office.onSend = ({ to }) => (to === "me@example.org" ? evict.at("copy", "Sent.") : `Sent to ${to}.`);

  // The request, and a clarifying question that is answered in plain words.
  await user.ask(script.prose);
  expect(JSON.stringify(script.asked("chat")[0].tools)).toContain("core_execute");
  await expect.poll(async () => (await user.posted())?.text).toContain("Who should get it?");
  const { job: id } = await user.posted();
  dormouse.model.on("To Ada, please", ({ results, prompt }) =>
    results.length > 0
      ? ["Thanks."]
      : [call("core_execute", { plan: /p_\w{12}/.exec(prompt)[0], request: "To Ada" })],
  );
  await user.ask("To Ada, please");
  await evict.after("draft");

  await user.until(id, "proposed");
  expect((await user.posted()).text).toContain(
    [
      "1. At the same time:",
      "   - Step greet",
      "   - Step news",
      '   - Call find: `post__lookup` `{"name":"Ada"}`',
    ].join("\n"),
  );
  expect(office.ran).toEqual([]);
  expect(await user.press("Accept")).toContain("is accepted");

  // None of the three has answered, so they were all under way at once.
  await evict.after("Greet.", "Tell the news.", "find");

  await expect
    .poll(async () => (await user.posted()).text)
    .toContain("I need your approval to call post__send");
  await user.press("Approve");
  await evict.after("helper");

  await expect
    .poll(async () => (await user.posted()).text)
    .toContain("Send “Hello. All is well.” to ada@example.org?");
  await dormouse.restart();
  await user.press("Go on");

  // The owner has not seen this call as it will be made, so the kernel asks.
  await expect
    .poll(user.approvals)
    .toMatchObject([{ arguments: '{"to":"ada@example.org","text":"Hello. All is well."}', job: id }]);
  await dormouse.restart();
  await user.press("Approve");

  await evict.after("copy");
  await expect.poll(async () => (await user.posted()).text).toContain("I cannot tell whether it took effect");
  await user.press("Skip it");
  await evict.after("check");

  const done = await user.until(id, "completed");
  expect(office.sent).toEqual([
    { to: "office@example.org" },
    { to: "ada@example.org", text: "Hello. All is well." },
    { to: "me@example.org" },
  ]);
  expect(statesOf(done)).toMatchObject({ greet: "done", helper: "done", send: "done", copy: "skipped" });
  expect(done.progress.find(({ node }) => node === "helper").output).toBe("Knew its task: true");
  expect(done.envelopes.map(({ to, by }) => `${to} ${by}`)).toEqual([
    "drafting agent",
    ...["proposed", "clarifying", "proposed"].map((state) => `${state} dormouse`),
    "accepted owner",
    "executing dormouse",
    "completed dormouse",
  ]);
  const posts = (await user.messages()).filter(({ job }) => job).map(({ text }) => text);
  expect(posts).toHaveLength(7);
  expect(posts.at(-1)).toBe(`The plan “Send the note” (${id}) is done.\n\nSent to ada@example.org.`);
});
