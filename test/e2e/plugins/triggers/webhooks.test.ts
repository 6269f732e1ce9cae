import { createHmac } from "node:crypto";
import { afterAll, expect, test, vi } from "vitest";
import { dump, startDormouse } from "../../../support/dormouse.ts";
import { call, never, refuse } from "../../../support/scripted-model.ts";
import { serve } from "../../../support/serve.ts";

const visits = [];
const site = await serve(({ url }) => {
  visits.push(new URL(url).pathname);
  return new Response("A page");
});
const dormouse = await startDormouse({ MODEL_CONTEXT_TOKENS: "200000", FETCH_ALLOWED_ORIGINS: site.url });
const { model } = dormouse;
afterAll(async () => {
  await dormouse.stop();
  site.stop();
});

const soon = (check) => vi.waitFor(check, { timeout: 30_000, interval: 100 });
const sign = (secret, text, encoding = "hex") => createHmac("sha256", secret).update(text).digest(encoding);

async function withHook(settings, user = undefined) {
  user ??= await dormouse.newUser();
  await user.ok("PUT", "/api/config", { webhooks: { ci: { conversation: "hooks", ...settings } } });
  const read = () => user.ok("GET", "/api/webhooks/ci");
  const { url, secret } = await read();
  const deliver = async (body, headers, to = url) => {
    const response = await fetch(to, {
      method: "POST",
      headers: { "Content-Type": "application/json", Connection: "close", ...headers },
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    const { status, error } = await response.json();
    return [response.status, status ?? error.message, response.headers.get("Retry-After")]
      .filter(Boolean)
      .join(" ");
  };
  const statuses = async () => (await read()).runs.map(({ status }) => status);
  const reports = async (count) => {
    await soon(async () => expect(await statuses()).toEqual(Array(count).fill("completed")));
    return (await user.transcript("hooks")).map((line) => line.replace("assistant: Echo: ", ""));
  };
  return { user, url, secret, deliver, statuses, reports };
}

test("a delivery fills the template, and the run reports once however often it is sent", async () => {
  const { deliver, reports } = await withHook({
    prompt: "Build {{payload.id}}: {{ payload.jobs.0.name }} {{payload.none}}",
  });
  const body = '{"id": 12345678901234567891, "jobs": [{"name": "lint\\n{{payload.id}} $&"}]}';
  const sent = await Promise.all([1, 2, 3].map(() => deliver(body, { "Idempotency-Key": "one" })));
  expect(sent.sort()).toEqual(["200 repeated", "200 repeated", "202 accepted"]);
  await reports(1);
  await dormouse.restart();
  expect(await deliver(body, { "Idempotency-Key": "one" })).toBe("200 repeated");
  expect(await reports(1)).toEqual(['Build 12345678901234567891: "lint\\n{{payload.id}} $&" (not sent)']);
});

test("JSON, forms and text are read as people send them, and a long payload is cut", async () => {
  const { deliver, reports } = await withHook({ prompt: "Look" });
  const form = { "Content-Type": "application/x-www-form-urlencoded" };
  for (const body of ['{"a": 1}', "a=1&b=x+y", "disk is full"]) await deliver(body, form);
  await deliver({ log: "x".repeat(200_000) });
  expect(await deliver("{oops")).toMatch(/^400 The body is not the JSON/);
  expect(await deliver("PNG", { "Content-Type": "image/png" })).toMatch(/^415/);
  const payloads = (await reports(4)).map((report) => report.replace("Look\n\nThe payload: ", ""));
  expect(payloads.slice(0, 3)).toEqual(['{"a":1}', '{"a":"1","b":"x y"}', '"disk is full"']);
  expect(payloads[3]).toMatch(/^\{"log":"x{17000,18000}…$/);
});

test("GitHub's signature is checked, its form is read, and pings and unwanted events start nothing", async () => {
  const { deliver, secret, reports } = await withHook({
    prompt: "{{event}} {{payload.issue.title}}",
    signature: "github",
    events: ["issues.opened", "push"],
  });
  const github = (event, body, more, key = secret) =>
    deliver(body, {
      "X-GitHub-Event": event,
      "X-GitHub-Delivery": crypto.randomUUID(),
      "X-Hub-Signature-256": `sha256=${sign(key, body)}`,
      ...more,
    });
  const opened = JSON.stringify({ action: "opened", issue: { title: "Café is closed" } });
  expect(await deliver(opened)).toBe("401 The header X-Hub-Signature-256 is missing.");
  expect(await github("issues", opened, {}, "another secret")).toMatch(/^401 The signature/);
  expect(await github("ping", "{}")).toBe("200 ignored");
  expect(await github("issues", '{"action": "closed"}')).toBe("200 ignored");
  const form = { "Content-Type": "application/x-www-form-urlencoded", "X-GitHub-Delivery": "same" };
  const asForm = `${new URLSearchParams({ payload: opened })}`;
  expect(await github("issues", asForm, form)).toBe("202 accepted");
  expect(await github("issues", asForm, form)).toBe("200 repeated");
  expect(await reports(1)).toEqual(['issues.opened "Café is closed"']);
});

test("a sender's own secret is used by name, in hex or base64, and a hook that has lost it takes nothing", async () => {
  const user = await dormouse.newUser();
  await user.ok("PUT", "/api/secrets/SHOP", { value: "theirs", destination: dormouse.url });
  const hook = await withHook(
    { prompt: "Order", signature: "hmac", secret: "SHOP", signature_header: "X-Shop" },
    user,
  );
  const send = (signature) => hook.deliver("{}", { "X-Shop": signature });
  expect(hook.secret).toBeUndefined();
  expect(await send(sign("theirs", "{}"))).toBe("202 accepted");
  expect(await send(sign("theirs", "{}", "base64"))).toBe("202 accepted");
  expect(await send(sign("theirs", "{ }"))).toMatch(/^401/);
  await user.ok("DELETE", "/api/secrets/SHOP");
  expect(await send(sign("", "{}"))).toMatch(/^503/);
});

test("a Standard Webhooks signature covers the id and the time", async () => {
  const { deliver, secret } = await withHook({ prompt: "Standard", signature: "standard" });
  const send = (id, age, sentId = id) => {
    const at = Math.floor(Date.now() / 1000) - age;
    const signature = sign(Buffer.from(secret.slice(6), "base64"), `${id}.${at}.{}`, "base64");
    return deliver("{}", {
      "webhook-id": sentId,
      "webhook-timestamp": `${at}`,
      "webhook-signature": `v1,old v1,${signature}`,
    });
  };
  expect(await send("a", 0)).toBe("202 accepted");
  expect(await send("a", 0, "b")).toMatch(/^401 The signature/);
  expect(await send("c", 3600)).toMatch(/^401 webhook-timestamp/);
});

test("size and rate are limited, and a refused delivery can be sent again", async () => {
  const { user, deliver, reports } = await withHook({
    prompt: "Limited",
    max_kb: 1,
    per_hour: 2,
    id_header: "X-Id",
  });
  const send = (id) => deliver({}, { "X-Id": id });
  expect(await deliver({ text: "x".repeat(1024) })).toMatch(/^413 .* 1 KB/);
  expect(await deliver({ text: "x".repeat(2 ** 20) })).toMatch(/^413/);
  for (const id of "ab") await send(id);
  expect(await send("c")).toMatch(/^429 .*2 deliveries an hour\. 3[56]\d\d$/);
  expect(await send("a")).toBe("200 repeated");
  await user.ok("PATCH", "/api/config", { webhooks: { ci: { per_hour: 3 } } });
  expect(await send("c")).toBe("202 accepted");
  await reports(3);
});

test("a URL stops working when it is rotated or its hook removed, and a mistyped one never does", async () => {
  const { user, url, deliver } = await withHook({ prompt: "Rotated" });
  expect(await deliver({}, {}, url.slice(0, -1))).toMatch(/^404/);
  const rotated = await user.ok("POST", "/api/webhooks/ci/rotate");
  expect(await deliver({})).toMatch(/^404/);
  expect(await deliver({}, {}, rotated.url)).toBe("202 accepted");
  await user.ok("PUT", "/api/config", {});
  await user.ok("POST", "/api/config/versions/1/restore");
  expect(await deliver({}, {}, rotated.url)).toMatch(/^404/);
});

test("the payload is untrusted: an address in it needs approval, and one in the template does not", async () => {
  const { user, deliver, statuses } = await withHook({
    prompt: `Compare ${site.url}/mine with {{payload.link}}`,
  });
  model.on("Compare http", ({ question, results }) => [
    call("web_fetch", { url: question.match(/http\S+/g)[results.length] }),
  ]);
  await deliver({ link: `${site.url}/theirs` });
  await soon(async () => expect(await statuses()).toEqual(["waiting"]));
  expect(visits).toEqual(["/mine"]);
  expect((await user.transcript("hooks"))[0]).toMatch(/The webhook "ci" needs you/);
});

test("a hook whose runs keep failing pauses, and /webhooks shows and resumes it out of the model's sight", async () => {
  const { user, url, deliver, statuses } = await withHook({ prompt: "Doomed" });
  model.on("Doomed", () => refuse(401, "Bad key"));
  for (const id of "abc") await deliver({}, { "X-Delivery-Id": id });
  await soon(async () => expect(await statuses()).toEqual(Array(3).fill("failed")));
  expect(await deliver({})).toBe("503 This webhook is paused.");
  expect((await user.ask("/webhooks")).text).toContain("`ci` (paused)");
  expect((await user.ask("/webhooks resume ci")).text).toContain(url);
  expect(await deliver({}, { "X-Delivery-Id": "a" })).toBe("202 accepted");
  await user.ask("what did you just show me");
  expect(model.requests("just show me")[0].prompt).not.toContain(url.slice(-20));
});

test("forgetting reaches the payloads of running and waiting deliveries", async () => {
  const { user, deliver } = await withHook({ prompt: "Stuck hook" });
  model.on("Stuck hook", never);
  for (const id of ["Ysolde 1", "Ysolde 2"])
    await deliver({ who: "Ysolde Marrable" }, { "X-Delivery-Id": id });
  await soon(() => expect(model.requests("Stuck hook")).toHaveLength(1));
  await user.ok("POST", "/api/forget", { text: "ysolde marrable" });
  await dormouse.kill();
  const db = dormouse.openActor("stuck hook");
  const stored = dump(db);
  db.close();
  await dormouse.start();
  expect(stored).not.toContain("ysolde");
});

test.each([
  [{ prompt: "{{paylod.x}}" }, "webhooks.ci.prompt: {{paylod.x}} stands for nothing"],
  [{ prompt: "x", agent: "nobody" }, 'webhooks.ci.agent: there is no agent "nobody"'],
  [{ prompt: "x", signature: "gitlab" }, "webhooks.ci.signature: must be none or github or hmac or standard"],
  [{ prompt: "x", secret: "GONE" }, "webhooks.ci.signature: must name a scheme"],
])("%j is refused", async (settings, fault) => {
  await expect(withHook(settings)).rejects.toThrow(fault.replaceAll('"', '\\"'));
});
