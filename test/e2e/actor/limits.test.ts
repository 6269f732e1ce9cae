// `npm run bench -- --only limits --only flood` shows that the same input stays within the isolate's memory.
import { afterAll, expect, onTestFinished, test } from "vitest";
import { EXCESSES, sendExcess } from "../../../bench/past-limits.ts";
import { errorsIn, startDormouse } from "../../support/dormouse.ts";
import { withFiles } from "../../support/files.ts";
import { listen, mcpUser, READS, toolServer } from "../../support/mcp.ts";
import { pdf } from "../../support/pdf.ts";

const outside = await listen();
const dormouse = await startDormouse({
  FETCH_ALLOWED_ORIGINS: outside.origin,
  PLAN_MESSAGES_PER_MINUTE: "60",
});
afterAll(async () => {
  await dormouse.stop();
  outside.stop();
});

const newUser = async () => withFiles(await dormouse.newUser(), dormouse.url);
const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);

test.for(EXCESSES)("%s is refused with the cause", async ([, route, says, make]) => {
  const { token } = await newUser();
  expect(await sendExcess(dormouse.url, token, route, await make())).toMatch(says);
  expect(errorsIn(dormouse.log)).toEqual([]);
});

test("so is deep JSON from a webhook's sender, an MCP server and a user's own model", async () => {
  const user = mcpUser(await newUser());
  const deep = () => ({ content: [], structuredContent: { a: JSON.parse(nested(201)) } });
  outside.handle = toolServer([{ name: "dig", annotations: READS, run: deep }], {
    enableJsonResponse: true,
  }).handle;
  await user.connect(
    { mine: { url: outside.origin } },
    { webhooks: { in: { prompt: "Read" } }, models: { own: { id: "own", base_url: outside.origin } } },
  );
  expect(await user.use("mine__dig", {})).toMatch(/nested more than 200/);

  const { pathname } = new URL((await user.ok("GET", "/api/webhooks/in")).url);
  expect((await user.request("POST", pathname, nested(201))).status).toBe(413);
  expect((await user.request("POST", pathname, nested(200))).status).toBe(202);

  const chunk = `{"choices":[{"delta":{"content":"Taken"},"finish_reason":"stop"}],"a":${nested(201)}}`;
  outside.handle = (_incoming, outgoing) => outgoing.end(`data: ${chunk}\n\n`);
  await user.ask("/model own", "own");
  expect(await user.ask("Hello", "own")).toMatchObject({ status: "failed" });
});

test("brackets, commas and quotes inside a text count for nothing", async () => {
  const message = '\\"[{,'.repeat(1000);
  expect((await (await newUser()).ask(message)).text).toBe(`Echo: ${message}`);
});

test("what people really bring is taken: a book, a long chat, and a configuration with every list full", async () => {
  const user = await newUser();
  const page = "It was a bright cold day on the water, and the tide was out.\n".repeat(35);
  expect(await user.upload("book.pdf", pdf(Array(900).fill(page)))).not.toHaveProperty("unreadable");

  const messages = Array.from({ length: 3001 }, (_, n) => ({
    role: n % 2 ? "assistant" : "user",
    content: `${n}`,
  }));
  await user.ok("POST", "/v1/chat/completions", { model: "assistant", messages });

  const many = (count, entry) =>
    Object.fromEntries(Array.from({ length: count }, (_, n) => [`n${n}`, entry]));
  const stored = await user.ok("PUT", "/api/config", {
    agents: many(49, { role: "Helps", tools: Array(20).fill("file_*") }),
    skills: many(100, { description: "Knots", instructions: "Tie it" }),
    schedules: many(100, { text: "Look", cron: "0 9 29 2 *", timezone: "UTC" }),
    webhooks: many(50, { prompt: "Read" }),
  });
  await user.ok("PUT", "/api/config", stored);
});

test("a flood of messages is cut off at the plan's rate, and others are answered meanwhile", async () => {
  const [flooder, other] = [await newUser(), await newUser()];
  const { promise: held, resolve: release } = Promise.withResolvers();
  onTestFinished(release);
  dormouse.model.on("flood", () => held.then(() => ["Done"]));
  const flood = Array.from({ length: 150 }, (_, n) =>
    flooder.request("POST", "/api/chat", { message: "flood", conversation: `c${n}` }),
  );
  expect((await other.ask("Hello")).text).toBe("Echo: Hello");
  const answers = Object.groupBy(await Promise.all(flood), ({ status }) => status);
  expect(Object.keys(answers)).toEqual(["202", "429"]);
  expect(answers[202]).toHaveLength(60);
  expect((await other.ask("Again")).text).toBe("Echo: Again");
});

test("an account's large uploads take turns, and hold up neither its small ones nor anyone else's", async () => {
  const [user, other] = [await newUser(), await newUser()];
  const large = new Uint8Array(9 * 2 ** 20);
  const { readable, writable } = new TransformStream();
  const [writer, order] = [writable.getWriter(), []];
  const first = user.send("first.bin", readable).then(() => order.push("first"));
  for (let at = 0; at < large.length; at += 2 ** 16) await writer.write(large.subarray(at, at + 2 ** 16));
  await other.upload("before.bin", large);
  const second = user.upload("second.bin", large.subarray(0, 2 ** 20)).then(() => order.push("second"));
  await other.upload("after.bin", large);
  await user.upload("small.txt", "Small");
  await writer.close();
  await Promise.all([first, second]);
  expect(order).toEqual(["first", "second"]);
});
